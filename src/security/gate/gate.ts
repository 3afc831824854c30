import { randomUUID } from 'node:crypto';
import type { Mode } from '../../protocol/choices.ts';
import type { FileChange } from '../../protocol/events.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { BUILT_IN_TOOLS } from '../../tools/index.ts';
import type { TurnRecorder } from '../../undo/checkpoint-types.ts';
import { unlessRefused } from '../files/index.ts';
import { mayHoldSecret } from '../secrets/randomness.ts';
import { Call, type CallReach } from './call.ts';
import type { GateParts } from './gate-parts.ts';
import type { CallOptions, CallRequest, CallResult } from './gate-types.ts';
import type { Tool } from './tool.ts';

/** How long file tools trust the last look for secret files, when no tool has changed anything since. */
const SECRET_FILES_FRESH_MS = 1000;

/** The one way to a tool, whoever asks. */
export class Gate {
  readonly parts: GateParts;
  readonly #tools = new Map<string, Tool>(BUILT_IN_TOOLS.map((tool) => [tool.name, tool]));
  readonly #calls = new Set<Promise<unknown>>();
  #recorder: TurnRecorder | undefined;
  #secretFilesLearntAt = -Infinity;

  constructor(parts: GateParts) {
    this.parts = parts;
  }

  get mode(): Mode {
    return this.parts.approvals.mode;
  }

  set mode(mode: Mode) {
    this.parts.approvals.mode = mode;
  }

  get tools(): Tool[] {
    return [...this.#tools.values()];
  }

  addTool(tool: Tool): void {
    if (this.#tools.has(tool.name)) throw new Error(`a tool named ${tool.name} exists already`);
    this.#tools.set(tool.name, tool);
  }

  /** Redacts what the user typed, which may hold a value from a secret file that no call has come upon yet. */
  redactTyped(text: string): Redacted {
    // A workspace that is too large to look through is reported at the first call.
    if (mayHoldSecret(text)) unlessRefused(() => this.#learnSecretFiles('reads'));
    return this.parts.redactor.text(text);
  }

  /** The calls from now until `endTurn` are undone as one. Gives the turn's id. */
  beginTurn(label: Redacted): string {
    const { checkpoints, chat, notify, processes } = this.parts;
    const turn = randomUUID();
    this.#recorder = checkpoints.beginTurn({ chat: chat.id, turn, label }, (message) => notify('checkpoint', message));
    if (processes.running > 0) this.#recorder.setBackground(true);
    return turn;
  }

  async endTurn(): Promise<FileChange[]> {
    const recorder = this.#recorder;
    this.#recorder = undefined;
    await Promise.allSettled(this.#calls);
    return (await recorder?.finish()) ?? [];
  }

  /** A refusal is a result. It rejects only when the call cannot be recorded, and then nothing further should run. */
  async call(request: CallRequest, options: CallOptions): Promise<CallResult> {
    const recorder = this.#recorder;
    if (!recorder) throw new Error('a tool was called outside a turn');
    const learnSecretFiles = this.#learnSecretFiles.bind(this);
    const running = new Call({ ...this.parts, tools: this.#tools, recorder, learnSecretFiles }, request, options).run();
    this.#calls.add(running);
    try {
      return await running;
    } finally {
      this.#calls.delete(running);
    }
  }

  backgroundChanged(count: number): void {
    this.#recorder?.setBackground(count > 0);
    if (count > 0) return;
    this.parts.traffic.backgroundEnded();
    this.parts.checkpoints.backgroundEnded();
  }

  async close(): Promise<void> {
    try {
      await this.parts.processes.stopAll();
      await this.endTurn();
    } finally {
      await this.parts.sandbox.close();
    }
  }

  /** The redactor learns from every look at the folders (`onSensitivePaths`). */
  #learnSecretFiles(reach: CallReach): void {
    const now = performance.now();
    const isFresh = now - this.#secretFilesLearntAt < SECRET_FILES_FRESH_MS;
    // The sandbox takes a look of its own before each command.
    const looks = reach === 'unconfined' || (reach !== 'confined' && !isFresh);
    if (looks) this.parts.protection.sensitivePaths();
    if (reach !== 'reads') this.#secretFilesLearntAt = -Infinity;
    else if (looks) this.#secretFilesLearntAt = now;
  }
}
