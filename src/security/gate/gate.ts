import { GUARD_CODES } from '../../protocol/calls.ts';
import { runHook } from './hook-process.ts';
import type { Settings } from '../../config/settings.ts';
import { type Origin, type Reader, type UnaskedFile, admitUnasked, readUnasked } from './unasked.ts';
import type { CallHooks, HookOutput, HookProgram } from './hook-process.ts';
import type { Scope } from '../../config/access.ts';
import { randomUUID } from 'node:crypto';
import type { CallLabel, Refused } from '../../protocol/calls.ts';
import type { Mode } from '../../protocol/choices.ts';
import type { FileChange } from '../../protocol/events.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { createWorkspace, unlessRefused } from '../files/index.ts';
import type { Policy } from '../policy/decide.ts';
import type { DevServers } from '../sandbox/dev-servers.ts';
import type { Processes } from '../sandbox/processes.ts';
import type { Confinement } from '../sandbox/sandbox-types.ts';
import { joinRedacted, sliceRedacted } from '../secrets/compose.ts';
import type { Redactor } from '../secrets/redactor-types.ts';
import type { ApprovalRequest } from './approvals.ts';
import { runCall } from './call.ts';
import type { TurnRecorder } from './checkpointer.ts';
import type { CallOptions, CallRequest, CallResult, Guards, Notify } from './gate-types.ts';
import { type GateOptions, openGuards } from './guards.ts';
import { overviewOf } from './overview.ts';
import { Planner } from './plan.ts';
import { ServerLauncher } from './servers.ts';
import { MAX_RESULT_BYTES, type Passage, type Tool, labelOf } from './tool.ts';

const MAX_INSTRUCTION_BYTES = 1024 * 1024;
const MAX_REFUSALS_LISTED = 100;
const MAX_REFUSAL_LENGTH = 200;

export interface TurnReport {
  readonly changes: readonly FileChange[];
  readonly refused: readonly Refused[];
}

/** The one way to an effect, whoever asks. */
export class Gate {
  readonly redactor: Redactor;
  readonly notify: Notify;
  readonly confinement: Confinement;
  /** To look at and to stop. Only a call starts one. */
  readonly processes: Pick<Processes, 'running' | 'background' | 'stopAll'>;
  readonly servers: Pick<DevServers, 'all' | 'open' | 'takeNew'>;
  readonly #guards: Guards;
  readonly #planner: Planner;
  readonly #tools: Map<string, Tool>;
  readonly #calls = new Set<Promise<unknown>>();
  readonly #refused = new Map<string, Refused>();
  /** For a subagent: the gate whose turn its calls belong to. */
  readonly #parent: Gate | undefined;
  #hooks: CallHooks | undefined;
  #recorder: TurnRecorder | undefined;

  static async open(options: GateOptions): Promise<Gate> {
    const guards = await openGuards(options, {
      onRefusal: (refused) => gate.#noteRefusal(refused),
      onBackground(count) {
        gate.#recorder?.setBackground(count > 0);
        options.onProcesses?.();
      },
    });
    const gate: Gate = new Gate(guards, options.tools);
    return gate;
  }

  private constructor(guards: Guards, tools: readonly Tool[], parent?: Gate) {
    this.#parent = parent;
    const { tier, mechanism, shortfall, gaps } = guards.sandbox;
    this.redactor = guards.redactor;
    this.notify = guards.notify;
    this.confinement = { tier, mechanism, shortfall, gaps };
    this.processes = guards.processes;
    this.servers = guards.servers;
    this.#guards = guards;
    this.#planner = new Planner(guards);
    this.#tools = new Map(tools.map((tool) => [tool.name, tool]));
  }

  get mode(): Mode {
    return this.#guards.settings.last.mode;
  }

  get settings(): Settings {
    return this.#guards.settings.last;
  }

  get scope(): Scope {
    return this.settings.scope;
  }

  get takesCheckpoints(): boolean {
    return this.#guards.settings.last.undo && !this.scope.task;
  }

  get tools(): Tool[] {
    return [...this.#tools.values()];
  }

  addTool(tool: Tool): void {
    if (this.#tools.has(tool.name)) throw new Error(`a tool named ${tool.name} exists already`);
    this.#tools.set(tool.name, tool);
  }

  /** Every call from now on, a subagent's too, goes past these. */
  useHooks(hooks: CallHooks): void {
    this.#hooks = hooks;
  }

  /** Its changes belong to the running turn. One that `onlyLooks` can make none. */
  runHook(hook: HookProgram, input: string, signal: AbortSignal, onlyLooks = false): Promise<HookOutput> {
    const running = runHook(this.#guards, onlyLooks ? undefined : this.#recorder, hook, input, signal);
    return this.#track(running.finally(() => this.#planner.doubtSecretFiles()));
  }

  /**
   * For a subagent, within this turn. It has the very same guards, so its rights cannot be wider. Only its record and
   * what it knows of files are its own. It is never closed.
   */
  branch(chat: string, tools: readonly Tool[]): Gate {
    const { scope, protection: classifier, sandbox } = this.#guards;
    const workspace = createWorkspace({ scope, classifier, temporary: sandbox.temporary, rememberHashes: true });
    return new Gate({ ...this.#guards, chat, workspace }, tools, this);
  }

  /** Lets tools and commands read the folders of the user's skills. */
  share(folders: readonly string[]): void {
    this.#guards.shares.set(folders);
  }

  policy(): Policy {
    return this.#guards.approvals.policy();
  }

  label(request: Pick<CallRequest, 'name' | 'input'>): Redacted<CallLabel> {
    return this.redactor.value(labelOf(this.#tools.get(request.name), request));
  }

  /** Redacts what the user typed, which may hold a value from a secret file that no call has come upon yet. */
  redactTyped(text: string): Redacted {
    // A workspace that is too large to look through is reported at the first call.
    unlessRefused(() => this.#planner.learnSecretFiles('reads'));
    return this.redactor.text(text);
  }

  /** For outside text that reaches the model in no result. Gives the warning that must go with it, if any. */
  scan(passages: readonly Passage[]): Redacted | undefined {
    return this.#guards.screening.scan(passages);
  }

  /** Commits writes to the store, together with the values behind any placeholder in them. */
  commit(writes: () => void): void {
    this.#guards.memory.commit(writes);
  }

  /** Reads a file that no call asked for, as a call would be allowed to without a question. Else it throws a `Refusal`. */
  readInstructions(name: string, origin: Origin): UnaskedFile | undefined {
    return readUnasked(this.#reader, name, origin, MAX_INSTRUCTION_BYTES);
  }

  /** Throws as `readInstructions` would. */
  admit(name: string, origin: Origin): void {
    admitUnasked(this.#reader, name, origin);
  }

  /** Looks ahead at a file of at most that size, if a call could read it without a question. */
  peek(name: string, maxBytes: number): UnaskedFile | undefined {
    try {
      // The repository around the workspace is open to instructions alone.
      this.#guards.workspace.boundary.locate(name, 'read');
      return readUnasked(this.#reader, name, 'workspace', maxBytes);
    } catch {
      return undefined;
    }
  }

  /** The top of the tree and the state of git, for the model. Nothing where there is nothing that it may see. */
  async overview(): Promise<Redacted | undefined> {
    const lines = await overviewOf(this.#guards);
    if (lines.length === 0) return undefined;
    const text = this.redactTyped(lines.join('\n'));
    const warning = this.scan([{ source: 'the names of files', firstLine: 1, text }]);
    return warning ? joinRedacted([warning, text]) : text;
  }

  get #reader(): Reader {
    const { scope, workspace, approvals, redactor } = this.#guards;
    return {
      scope,
      boundary: workspace.boundary,
      redactor,
      // Most names are only tried, and one that is not there needs no policy.
      get policy() {
        return approvals.policy();
      },
    };
  }

  #track<T>(running: Promise<T>): Promise<T> {
    this.#calls.add(running);
    return running.finally(() => this.#calls.delete(running));
  }

  /** For an effect that is no call. Resolves when it may go ahead, and throws a `Refusal` otherwise. */
  approve(request: ApprovalRequest, options: CallOptions): Promise<void> {
    const { approvals } = this.#guards;
    return approvals.enforce(approvals.decide(request.effects), request, options);
  }

  /** For a path that an owner named in a message, which is their answer to the question about it. */
  permitReading(file: string): void {
    this.#guards.approvals.permit([{ kind: 'read', value: file }]);
  }

  /** What starts this chat's MCP servers. */
  serverLauncher(): ServerLauncher {
    return new ServerLauncher(this.#guards.settings, this.#guards.protection);
  }

  /** Ends what still uses a grant that the settings no longer hold. Each call does so too. */
  enforceRevocations(): Promise<void> {
    return this.#planner.enforceRevocations();
  }

  /** The calls from now until `endTurn` are undone as one. Gives the turn's id. */
  beginTurn(label: Redacted): string {
    const { checkpoints, chat, notify, processes } = this.#guards;
    const turn = randomUUID();
    this.#refused.clear();
    this.#guards.reached.beginTurn();
    this.#guards.standIns.beginTurn();
    this.#recorder = checkpoints.beginTurn({ chat, turn, label }, (message) => notify('checkpoint', message));
    if (processes.running > 0) this.#recorder.setBackground(true);
    return turn;
  }

  async endTurn(): Promise<TurnReport> {
    const recorder = this.#recorder;
    this.#recorder = undefined;
    await Promise.allSettled(this.#calls);
    return { changes: (await recorder?.finish()) ?? [], refused: [...this.#refused.values()] };
  }

  /** A refusal is a result. It rejects only when the call cannot be recorded, and then nothing further should run. */
  async call(request: CallRequest, options: CallOptions): Promise<CallResult> {
    const root = this.#parent ?? this;
    const recorder = root.#recorder;
    if (!recorder) throw new Error('a tool was called outside a turn');
    const maxBytes = Math.min(options.maxBytes ?? MAX_RESULT_BYTES, MAX_RESULT_BYTES);
    const call = {
      request,
      options: { ...options, maxBytes },
      guards: this.#guards,
      hooks: options.typedByUser ? undefined : root.#hooks,
    };
    const result = await root.#track(runCall(call, () => this.#planner.plan(call, this.#tools), recorder));
    const { code } = result.record;
    if (code !== 'ok' && GUARD_CODES.has(code)) {
      const { verb, subject } = this.label(request);
      root.#noteRefusal({ code, what: `${verb} ${subject}` });
    }
    return result;
  }

  async close(): Promise<void> {
    try {
      await this.processes.stopAll();
      await this.endTurn();
    } finally {
      this.#guards.servers.close();
      await this.#guards.checkpoints.close();
      await this.#guards.sandbox.close();
    }
  }

  #noteRefusal({ code, what }: Refused): void {
    const shown = sliceRedacted(this.redactor.text(what), 0, MAX_REFUSAL_LENGTH);
    if (this.#refused.size < MAX_REFUSALS_LISTED) this.#refused.set(`${code} ${shown}`, { code, what: shown });
  }
}
