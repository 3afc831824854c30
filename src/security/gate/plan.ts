import { uptimeMs } from '../../base/clock.ts';
import type { Grants } from '../../config/access.ts';
import type { Decision, Policy } from '../policy/decide.ts';
import type { Call, Guards } from './gate-types.ts';
import { type Resolution, resolveEffects } from './resolve.ts';
import type { Effect, Tool } from './tool.ts';
import { type ValidCall, validate } from './validate.ts';

/** How long file tools trust the last look for secret files, when no tool or hook has changed anything since. */
const SECRET_FILES_FRESH_MS = 1000;

/** What a call can do to files: read or write those that it names, or start a program that can do anything. */
type Reach = 'reads' | 'writes' | 'confined' | 'unconfined';

export interface Plan extends ValidCall, Resolution {
  readonly declared: readonly Effect[];
  readonly policy: Policy;
  readonly decision: Decision;
  /** It only reads, and waits for no answer and no hook. */
  readonly isPlainRead: boolean;
}

/** The first stage: what would a call do, and what does the policy say to that? Nothing runs here. */
export class Planner {
  readonly #guards: Guards;
  #grants: Grants;
  #secretFilesLearntAt = -Infinity;

  constructor(guards: Guards) {
    this.#guards = guards;
    this.#grants = guards.scope.grants;
  }

  async plan({ request, options }: Call, tools: ReadonlyMap<string, Tool>): Promise<Plan> {
    const { approvals, workspace, sandbox, settings } = this.#guards;
    options.signal.throwIfAborted();
    const policy = approvals.policy();
    await this.enforceRevocations();
    const { tool, input } = validate(request, tools);
    const declared = tool.effects(input);
    this.learnSecretFiles(reachOf(tool, declared, sandbox.tier !== 'off'));
    for (const effect of declared) {
      if (effect.kind === 'write' && effect.text) this.#guards.standIns.catalogue.noteAuthored(effect.text);
    }
    const resolution = await resolveEffects(declared, input, { ...this.#guards, boundary: workspace.boundary });
    const { effects } = resolution;
    const decision = approvals.decide(effects, options, policy);
    const { user, workspace: own } = settings.last.hooks;
    const isHooked = [user, own].some((hooks) => hooks?.PreToolUse ?? hooks?.PostToolUse);
    const onlyReads = effects.length > 0 && effects.every(({ kind }) => kind === 'read');
    const isPlainRead = onlyReads && decision.verdict === 'allow' && !isHooked;
    return { tool, input, declared, ...resolution, policy, decision, isPlainRead };
  }

  /** A running command keeps what it was started with, and the model could still speak to it. */
  async enforceRevocations(): Promise<void> {
    const { scope, processes, network, notify } = this.#guards;
    const [before, now] = [this.#grants, scope.grants];
    if (before === now) return;
    this.#grants = now;
    const hasLost = (kind: keyof Grants): boolean => before[kind].some((grant) => !now[kind].includes(grant));
    if (hasLost('hosts') || hasLost('secrets')) network.dropConnections();
    if (processes.running === 0 || !(['read', 'write', 'env', 'secrets'] as const).some(hasLost)) return;
    notify('settings', 'A grant was revoked, so the background commands that held it were stopped.');
    await processes.stopAll();
  }

  /** The redactor learns from every look at the folders. */
  learnSecretFiles(reach: Reach): void {
    const now = uptimeMs();
    const isFresh = now - this.#secretFilesLearntAt < SECRET_FILES_FRESH_MS;
    // The sandbox takes a look of its own before each command.
    const looks = reach === 'unconfined' || (reach !== 'confined' && !isFresh);
    if (looks) this.#guards.protection.sensitivePaths();
    if (reach !== 'reads') this.doubtSecretFiles();
    else if (looks) this.#secretFilesLearntAt = now;
  }

  /** Makes the next call look again. */
  doubtSecretFiles(): void {
    this.#secretFilesLearntAt = -Infinity;
  }
}

function reachOf(tool: Tool, effects: readonly Effect[], hasSandbox: boolean): Reach {
  if (tool.readOnly) return 'reads';
  if (effects.length > 0 && effects.every(({ kind }) => kind === 'read' || kind === 'write')) return 'writes';
  const isConfined = hasSandbox && effects.some((effect) => effect.kind === 'run' && !effect.permissions?.unconfined);
  return isConfined ? 'confined' : 'unconfined';
}

export function commandOf({ declared }: Plan): string | undefined {
  return declared.find((effect) => effect.kind === 'run')?.command;
}
