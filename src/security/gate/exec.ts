import fs from 'node:fs';
import { Refusal } from '../../base/errors.ts';
import type { Settings } from '../../config/settings.ts';
import { formatDestination } from '../network/hosts.ts';
import type { Destination } from '../network/network-types.ts';
import { type Decision, type Permit, type ResolvedEffect, decide } from '../policy/decide.ts';
import { savedPermits, valuesOf } from '../policy/permits.ts';
import { compileRules } from '../policy/rules/index.ts';
import { shellQuoted } from '../policy/shell/quote.ts';
import type { ConfinedProcess, Ending, Sandbox } from '../sandbox/sandbox-types.ts';
import { openGuards } from './guards.ts';

type Judge = (effect: ResolvedEffect) => Promise<Decision>;

export interface LoneCommand {
  readonly settings: Settings;
  readonly argv: readonly string[];
  /** Ends the program with all its descendants. */
  readonly signal: AbortSignal;
  /** Hears once of each thing that the guards did or refused. */
  readonly onRemark: (message: string) => void;
  /** Takes the program's streams, which are otherwise Paddock's own. */
  readonly attach?: (command: ConfinedProcess) => Promise<void>;
}

/** Runs one program in no chat and with nobody to ask. A `Refusal` means it never started. */
export async function runLoneCommand({ settings, argv, signal, onRemark, attach }: LoneCommand): Promise<Ending> {
  const judge = judgeFor(settings);
  const authorize = (destination: Destination): Promise<void> => admitConnection(destination, judge);
  const said = new Set<string>();
  const onNotice = (message: string): void => {
    if (!said.has(message)) onRemark(message);
    said.add(message);
  };
  const { sandbox } = await openGuards({ settings, authorize, onNotice });
  try {
    await admitProgram(argv, settings, sandbox, judge);
    const workspaceAccess = settings.mode === 'plan' ? 'read' : 'write';
    const streams = attach ? ({ output: 'separate', input: true } as const) : ({ output: 'inherit' } as const);
    const command = await sandbox.spawn({ argv, workspaceAccess, ...streams });
    signal.addEventListener('abort', command.kill);
    if (signal.aborted) command.kill();
    await attach?.(command);
    const ending = await command.ended;
    ending.remarks.forEach(onNotice);
    return ending;
  } finally {
    await sandbox.close();
  }
}

async function admitProgram(
  argv: readonly string[],
  { mode, rules }: Settings,
  sandbox: Sandbox,
  judge: Judge,
): Promise<void> {
  const confined = sandbox.tier !== 'off';
  const exposure = sandbox.exposure();
  // Nothing could object, so the shell parser need not be loaded.
  if (confined && !exposure && mode !== 'edit' && rules.ask.length + rules.deny.length === 0) return;
  const { parseCommand } = await import('../policy/shell/index.ts');
  const parsed = parseCommand(argv.map(shellQuoted).join(' '));
  const { verdict, objections } = await judge({ kind: 'run', parsed, redirects: [], confined, exposure });
  if (verdict === 'allow') return;
  const reasons = objections.map(({ reason }) => reason).join('; ');
  if (verdict === 'deny') {
    throw new Refusal('denied', `the program did not run: ${reasons}`, { hint: 'change the mode or the rule' });
  }
  const hint = objections.every(({ permits }) => permits)
    ? 'allow it under rules.allow in the settings, or pass --mode bypass'
    : 'change the rule, or run the command in a chat';
  throw new Refusal('approval_required', `the program needs approval, and exec never asks: ${reasons}`, { hint });
}

async function admitConnection(destination: Destination, judge: Judge): Promise<void> {
  if ((await judge({ kind: 'connect', destination })).verdict === 'allow') return;
  const name = formatDestination(destination);
  throw new Refusal('approval_required', `${name} was not granted. Grant it with --allow-host ${name}.`);
}

/** Opens the store, for what the user once answered "always" to, only when the settings alone do not suffice. */
function judgeFor(settings: Settings): Judge {
  const { mode, rules, scope } = settings;
  const granted = scope.grants.hosts.map((value): Permit => ({ kind: 'host', value }));
  const decideWith = (effect: ResolvedEffect, permits: readonly Permit[]): Decision => {
    const compiled = compileRules({ ...rules, allow: [...rules.allow, ...valuesOf(permits, 'rule')] });
    return decide([effect], { mode, rules: compiled, permits, flagged: false });
  };
  let saved: Promise<Permit[]> | undefined;
  return async (effect) => {
    const decision = decideWith(effect, granted);
    if (decision.verdict === 'allow') return decision;
    return decideWith(effect, [...granted, ...(await (saved ??= loadSavedPermits(settings)))]);
  };
}

async function loadSavedPermits({ scope, environment }: Settings): Promise<Permit[]> {
  const { databaseFile } = await import('../../store/schema.ts');
  if (!fs.existsSync(databaseFile(scope.folders.data))) return [];
  const store = await (await import('../../store/index.ts')).openStore({ folders: scope.folders, environment });
  try {
    return savedPermits(store, scope.workspace);
  } finally {
    store.close();
  }
}
