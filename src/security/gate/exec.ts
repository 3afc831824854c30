import { storeOf } from '../../store/index.ts';
import { openCore } from '../../store/open.ts';
import { databaseFile } from '../../store/schema.ts';
import type { Store } from '../../store/store-types.ts';
import { StandIns } from '../stand-ins/index.ts';
import fs from 'node:fs';
import { Refusal } from '../../base/errors.ts';
import type { Settings } from '../../config/settings.ts';
import type { Permit } from '../../protocol/questions.ts';
import { formatDestination } from '../network/hosts.ts';
import type { Destination } from '../network/network-types.ts';
import { type Decision, type ResolvedEffect, decide } from '../policy/decide.ts';
import { savedPermits, valuesOf } from '../policy/permits.ts';
import { policyOf } from '../policy/policy.ts';
import { commandOptions, confine, protectionOf } from '../sandbox/confine.ts';
import { DevServers } from '../sandbox/dev-servers.ts';
import type { ConfinedProcess, Ending, Sandbox } from '../sandbox/sandbox-types.ts';
import { parseArgv } from './resolve.ts';

type Judge = (effect: ResolvedEffect) => Decision;

export interface Program {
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
export async function runProgram({ settings, argv, signal, onRemark, attach }: Program): Promise<Ending> {
  let opened: Store | undefined;
  const store = (): Store =>
    (opened ??= storeOf(openCore({ folders: settings.scope.folders, environment: settings.environment })));
  const saved = (): Permit[] => (hasStore(settings) ? savedPermits(store(), settings.scope.workspace) : []);
  const judge: Judge = (effect) => decide([effect], policyOf(settings, saved()));
  const authorize = (destination: Destination): Promise<void> => admitConnection(destination, judge);
  const said = new Set<string>();
  const onNotice = (message: string): void => {
    if (!said.has(message)) onRemark(message);
    said.add(message);
  };
  const { publish } = settings;
  const { scope, environment } = settings;
  const standIns = new StandIns({
    scope,
    environment,
    store,
    exempt: settings.secrets.exempt,
    granted: () => valuesOf(saved(), 'secret'),
  });
  // A file that held a secret may have any name by now, and only the store knows it.
  const protection = protectionOf(scope, ({ secretFiles }) => standIns.update(secretFiles, hasStore(settings)));
  const { sandbox } = await confine({
    ...commandOptions(settings),
    publish,
    authorize,
    onNotice,
    protection,
    standIns,
    keepsCaches: true,
  });
  const servers = new DevServers(sandbox.servers, (news) => news.forEach(onNotice));
  try {
    await servers.publish(publish);
    await admitProgram(argv, sandbox, judge);
    const workspaceAccess = settings.mode === 'plan' ? 'read' : 'write';
    const streams = attach ? ({ output: 'separate', input: true } as const) : ({ output: 'inherit' } as const);
    const command = await sandbox.spawn({
      argv,
      workspaceAccess,
      allowance: { secrets: valuesOf(saved(), 'secret') },
      ...streams,
    });
    servers.follow(command.ended, 'awaited');
    signal.addEventListener('abort', command.kill);
    if (signal.aborted) command.kill();
    await attach?.(command);
    const ending = await command.ended;
    ending.remarks.forEach(onNotice);
    return ending;
  } finally {
    servers.close();
    await sandbox.close();
    opened?.close();
  }
}

async function admitProgram(argv: readonly string[], sandbox: Sandbox, judge: Judge): Promise<void> {
  const [parsed, confined, exposure] = [await parseArgv(argv), sandbox.tier !== 'off', sandbox.exposure()];
  const { verdict, objections } = judge({ kind: 'run', parsed, redirects: [], confined, exposure });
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
  if (judge({ kind: 'connect', destination }).verdict === 'allow') return;
  const name = formatDestination(destination);
  throw new Refusal('approval_required', `${name} was not granted. Grant it with --allow-host ${name}.`);
}

function hasStore({ scope }: Settings): boolean {
  return fs.existsSync(databaseFile(scope.folders.data));
}
