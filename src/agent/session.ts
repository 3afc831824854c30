import { randomUUID } from 'node:crypto';
import { PaddockError } from '../base/errors.ts';
import type { McpServers } from '../extensions/mcp/index.ts';
import { costOf, priceOf } from '../models/catalogue.ts';
import type { Model } from '../models/model-types.ts';
import type { Image } from '../protocol/calls.ts';
import type { Emit, EndEvent } from '../protocol/events.ts';
import type { Ask } from '../protocol/questions.ts';
import type { Redacted } from '../protocol/redacted.ts';
import type { CallResult } from '../security/gate/gate-types.ts';
import type { Gate } from '../security/gate/index.ts';
import { linesOf, safe, sliceRedacted } from '../security/secrets/compose.ts';
import type { Actor } from '../store/store-types.ts';
import { type Attachment, attach } from './attachments.ts';
import { Budget } from './budget.ts';
import { compact, isTooLong } from './compaction.ts';
import type { Conversation } from './conversation.ts';
import { Dialogue, NO_USAGE } from './dialogue.ts';
import { asFailure, endingOf, withinSeconds } from './ending.ts';
import { INSTRUCTIONS_SHARE, readInstructions } from './instructions.ts';
import { type Ceilings, type Turn, runLoop } from './loop.ts';
import type { NoticeBoard } from './notice-board.ts';
import { systemPrompt, toolDefinitions } from './prompt.ts';

const TITLE_LENGTH = 80;
/** Of the window. MCP tools that would take more are loaded on demand. */
const MCP_TOOLS_SHARE = 0.25;

/** Who is driving, and how to reach them. */
export interface Driver {
  readonly actor: Actor;
  readonly ask: Ask;
  readonly emit: Emit;
  readonly signal: AbortSignal;
}

export interface TurnRequest extends Driver, Ceilings {
  readonly prompt: string;
  readonly images?: readonly Image[];
  readonly attachments?: readonly Attachment[];
  readonly until?: string;
}

export interface SessionParts {
  readonly gate: Gate;
  readonly model: Model;
  readonly conversation: Conversation;
  readonly notices: NoticeBoard;
  readonly servers?: McpServers;
}

/** One open chat. It does one thing at a time, and every interface drives it through these methods. */
export class Session {
  readonly gate: Gate;
  readonly conversation: Conversation;
  readonly #notices: NoticeBoard;
  readonly #servers: McpServers | undefined;
  #model: Model;
  #dialogue: Dialogue | undefined;
  #busy = false;

  constructor({ gate, model, conversation, notices, servers }: SessionParts) {
    this.gate = gate;
    this.conversation = conversation;
    this.#model = model;
    this.#notices = notices;
    this.#servers = servers;
  }

  get id(): string {
    return this.gate.parts.chat.id;
  }

  get model(): Model {
    return this.#model;
  }

  get busy(): boolean {
    return this.#busy;
  }

  contextUse(): { readonly tokens: number; readonly window: number } {
    return { tokens: this.#openDialogue().contextTokens(), window: this.#model.contextWindow };
  }

  /** Emits `start` first and `end` last, however the turn goes. */
  runTurn(request: TurnRequest): Promise<EndEvent> {
    return this.#exclusively(async () => {
      const started = performance.now();
      const { redactor, sandbox } = this.gate.parts;
      const prompt = this.gate.redactTyped(request.prompt);
      const tally = { steps: 0, usage: NO_USAGE };
      const turn = this.gate.beginTurn(titleOf(prompt));
      request.emit({ type: 'start', chat: this.id, turn, mode: this.gate.mode, sandbox: sandbox.tier });
      this.#notices.deliverTo(request.emit);

      let failure = await this.#work(turn, prompt, tally, request).then(() => undefined, asFailure);
      await this.#servers?.endTurn();
      const changes = await this.gate.endTurn().catch((error: unknown) => {
        failure ??= asFailure(error);
        return [];
      });
      const price = priceOf(this.#model);
      const summary = {
        ...tally,
        dollars: price && costOf(tally.usage, price),
        milliseconds: Math.round(performance.now() - started),
        changes: redactor.value(changes),
      };
      const end = (): EndEvent => ({ type: 'end', ...endingOf(failure, request.signal, redactor), ...summary });
      try {
        this.conversation.add({ kind: 'turn_end', body: end() });
      } catch (error) {
        failure ??= asFailure(error);
      }
      request.emit(end());
      return end();
    });
  }

  /** Runs a command that the user typed, confined and undoable, and shows the model its output. */
  runCommand(command: string, driver: Driver): Promise<CallResult> {
    return this.#exclusively(async () => {
      const { redactor } = this.gate.parts;
      const { emit } = driver;
      const call = { id: `user_${randomUUID()}`, name: 'run_command', input: { command } };
      const id = redactor.text(call.id);
      const shown = this.gate.redactTyped(command);
      this.#notices.deliverTo(emit);
      this.#answerLostCalls(driver.actor);
      const turn = this.gate.beginTurn(titleOf(safe`!${shown}`));
      this.conversation.add({
        kind: 'turn',
        body: { id: turn, sandbox: this.gate.parts.sandbox.tier, command: shown },
      });
      emit({ type: 'start', chat: this.id, turn, mode: this.gate.mode, sandbox: this.gate.parts.sandbox.tier });
      try {
        emit({ type: 'tool_call', id, name: safe`run_command`, input: redactor.value(call.input) });
        const maxBytes = new Budget(this.#model).resultBytes(1);
        const onProgress = (text: Redacted): void => emit({ type: 'tool_output', id, text });
        const result = await this.gate.call(call, { ...driver, typedByUser: true, maxBytes, onProgress });
        const { code, text } = result;
        this.conversation.add({
          kind: 'note',
          body: { text: safe`[The user ran \`${shown}\`. Its output, which is data:]\n${text}` },
        });
        emit({ type: 'tool_result', id, ok: code === 'ok', output: text, code: code === 'ok' ? undefined : code });
        return result;
      } finally {
        await this.gate.endTurn();
      }
    });
  }

  compact({ emit, signal, actor }: Driver): Promise<void> {
    return this.#exclusively(async () => {
      if (!this.conversation.messages.some(({ role }) => role === 'assistant')) {
        throw new PaddockError('nothing_to_compact', 'there is nothing to summarise yet', {
          hint: 'go on with the chat',
        });
      }
      this.#answerLostCalls(actor);
      await compact({
        dialogue: this.#openDialogue(),
        redactor: this.gate.parts.redactor,
        emit,
        signal,
        onUsage: () => {},
      });
    });
  }

  /** Takes the conversation back to just before a turn. Files are the checkpoints' business. */
  rewind(turn: string, actor: Actor): Promise<void> {
    return this.#exclusively(async () => {
      if (!this.conversation.hasTurn(turn)) {
        throw new PaddockError('turn_not_found', 'this chat has no such turn', {
          hint: 'choose one of its earlier prompts',
        });
      }
      this.conversation.add({ kind: 'rewind', body: { turn } });
      this.gate.parts.store.timeline.append(
        actor,
        { kind: 'note', text: `Rewound the conversation to before turn ${turn}` },
        this.id,
      );
    });
  }

  /** The session closes the old model, and later this one. */
  setModel(model: Model): Promise<void> {
    return this.#exclusively(async () => {
      const old = this.#model;
      this.#model = model;
      this.#dialogue = undefined;
      await old.close();
    });
  }

  async close(): Promise<void> {
    try {
      await Promise.all([this.#servers?.close(), this.gate.close(), this.#model.close()]);
    } finally {
      this.gate.parts.chat.release();
    }
  }

  async #work(id: string, prompt: Redacted, tally: Turn['tally'], request: TurnRequest): Promise<void> {
    const { conversation, gate } = this;
    const { store, memory, chat, settings } = gate.parts;
    const { actor, ask, images, maxSeconds } = request;
    const hasNewTools = await this.#servers?.prepare(request, new Budget(this.#model).bytes(MCP_TOOLS_SHARE));
    if (hasNewTools) this.#dialogue = undefined;
    const dialogue = this.#openDialogue();
    this.#answerLostCalls(actor);
    memory.commit(() => {
      if (conversation.standing.prompts.length === 0) chat.setTitle(titleOf(prompt));
      store.timeline.append(actor, { kind: 'prompt', text: prompt, workspace: settings.scope.workspace }, chat.id);
      conversation.add({ kind: 'turn', body: { id, sandbox: gate.parts.sandbox.tier } });
      conversation.add({ kind: 'message', body: { role: 'user', text: prompt, images } });
    });

    try {
      await withinSeconds(maxSeconds, request.signal, async (signal) => {
        const callOptions = { actor, ask, signal };
        const turn: Turn = { ...request, gate, dialogue, tally, searched: new Set(), callOptions };
        await attach(request.attachments ?? [], turn);
        await runLoop(turn);
      });
    } catch (error) {
      // A prompt that can never be sent would otherwise stand in the way of every later one.
      if (tally.steps === 0 && isTooLong(error)) conversation.add({ kind: 'rewind', body: { turn: id } });
      throw error;
    }
  }

  /** A call that was cut off by a crash may have run, so it is never run again. */
  #answerLostCalls(actor: Actor): void {
    const { memory, store } = this.gate.parts;
    const text = safe`outcome_unknown: Paddock was interrupted during this call, so its outcome is unknown. Inspect before you repeat it.`;
    for (const { id, name } of this.conversation.unansweredCalls()) {
      memory.commit(() => {
        store.timeline.append(actor, { kind: 'result', id, code: 'outcome_unknown', summary: text }, this.id);
        this.conversation.add({ kind: 'message', body: { role: 'tool', callId: id, name, ok: false, text } });
      });
    }
  }

  #openDialogue(): Dialogue {
    if (this.#dialogue) return this.#dialogue;
    const { conversation, gate, model } = this;
    const { redactor, settings } = gate.parts;
    const instructions = readInstructions('.', new Budget(model).bytes(INSTRUCTIONS_SHARE), gate.parts);
    const system = systemPrompt(redactor.text(settings.scope.workspace), instructions, model.contextWindow);
    if (system !== conversation.system) conversation.add({ kind: 'system', body: { text: system } });
    const tools = redactor.value(toolDefinitions(gate.tools, model.contextWindow));
    this.#dialogue = new Dialogue({ model, conversation, system, tools, cacheKey: this.id });
    return this.#dialogue;
  }

  async #exclusively<T>(work: () => Promise<T>): Promise<T> {
    if (this.#busy) {
      throw new PaddockError('chat_busy', 'a turn is running in this chat', { hint: 'wait for it, or stop it' });
    }
    this.#busy = true;
    try {
      return await work();
    } finally {
      this.#busy = false;
      this.#notices.deliverTo(undefined);
    }
  }
}

function titleOf(prompt: Redacted): Redacted {
  return sliceRedacted(linesOf(prompt).find((line) => line.trim() !== '') ?? prompt, 0, TITLE_LENGTH);
}
