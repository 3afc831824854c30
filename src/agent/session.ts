import { uptimeMs } from '../base/clock.ts';
import { shorten } from '../base/wording.ts';
import { runSubagent } from './subagent.ts';
import { delegateTool } from '../tools/delegate.ts';
import { TurnRecord } from './turn-record.ts';
import { Hooks, type Verdict } from '../extensions/hooks/index.ts';
import type { Expansion } from './setup.ts';
import type { Driver, Input, SessionParts } from './session-types.ts';
import { PaddockError, messageOf } from '../base/errors.ts';
import type { Model } from '../models/model-types.ts';
import type { Attachment } from '../protocol/chat.ts';
import { type EndEvent, NO_USAGE } from '../protocol/events.ts';
import type { Actor } from '../protocol/questions.ts';
import type { Redacted } from '../protocol/redacted.ts';
import type { Gate } from '../security/gate/gate.ts';
import { clipRedacted, linesOf, safe, sliceRedacted } from '../security/secrets/compose.ts';
import { filesNamedIn, overviewNote, showFiles } from './briefing.ts';
import { Budget } from './budget.ts';
import { type CallSetting, addInstructions, runSideCall } from './calls.ts';
import { compact, isTooLong } from './compaction.ts';
import type { Conversation } from './conversation.ts';
import { Dialogue } from './dialogue.ts';
import { asFailure, endingOf, withinSeconds } from './ending.ts';
import type { Note } from './entries.ts';
import { type Turn, runLoop } from './loop.ts';
import { newsFor } from './news.ts';
import { isBrief, toolDefinitions } from './prompt.ts';

const TITLE_LENGTH = 80;
/** Of the window, for a task that is reviewed. */
const DIFF_SHARE = 0.4;
/** Of the window. MCP tools that would take more are loaded on demand. */
const MCP_TOOLS_SHARE = 0.25;

/** The agent in one open chat. Its owner, the live chat, has it do one thing at a time. */
export class Session {
  readonly gate: Gate;
  readonly conversation: Conversation;
  readonly #parts: SessionParts;
  readonly #record: TurnRecord;
  readonly #hooks: Hooks;
  #model: Model;
  #turn: Turn | undefined;
  #hasStarted = false;
  #dialogue: Dialogue | undefined;

  constructor(parts: SessionParts) {
    this.gate = parts.gate;
    this.conversation = parts.conversation;
    this.#model = parts.model;
    this.#parts = parts;
    this.#record = new TurnRecord(parts);
    this.#hooks = new Hooks(parts.gate, parts.chat.id);
    parts.gate.addTool(
      delegateTool((job, context) => {
        if (!this.#turn) throw new Error('a subagent needs a turn');
        return runSubagent(job, context, { ...parts, turn: this.#turn, parent: parts.chat.id });
      }),
    );
  }

  get model(): Model {
    return this.#model;
  }

  contextUse(): { readonly tokens: number; readonly window: number } {
    return { tokens: this.#openDialogue().contextTokens(), window: this.#model.contextWindow };
  }

  /** Emits `start` first and `end` last, however the turn goes. */
  async runTurn(given: Input, driver: Driver): Promise<EndEvent> {
    const started = uptimeMs();
    const { gate } = this;
    const tally = { steps: 0, usage: NO_USAGE };
    await this.#parts.setup.load();
    const expansion = this.#parts.setup.expand(given.text);
    const diff = expansion?.reviews === undefined ? undefined : await driver.beginReview(expansion.reviews);
    // A review mends nothing, so no check would pass.
    const input =
      expansion?.reviews === undefined ? given : { ...given, limits: { ...given.limits, until: undefined } };
    // Git works on this while the folders are looked through for secrets.
    const overview = overviewNote(this.conversation, gate);
    overview.catch(() => {});
    const id = this.#begin(gate.redactTyped(input.text), driver);
    let failure = await this.#work(id, { ...input, expansion, diff, overview }, tally, driver).then(
      () => undefined,
      asFailure,
    );
    await this.#parts.servers?.endTurn();
    const { changes, refused } = await gate.endTurn().catch((error: unknown) => {
      failure ??= asFailure(error);
      return { changes: [], refused: [] };
    });

    const summary = {
      ...tally,
      dollars: tally.usage.dollars,
      milliseconds: Math.round(uptimeMs() - started),
      changes: gate.redactor.value(changes),
      refused: refused.length > 0 ? gate.redactor.value(refused) : undefined,
    };
    const end = (): EndEvent => ({ type: 'end', ...endingOf(failure, driver.signal, gate.redactor), ...summary });
    try {
      this.#record.end(end(), input);
    } catch (error) {
      failure ??= asFailure(error);
    }
    driver.emit(end());
    return end();
  }

  /** Runs a command that the user typed, confined and undoable, and shows the model its output. */
  async runCommand({ text: command, actor, id: submission }: Input, driver: Driver): Promise<void> {
    const shown = this.gate.redactTyped(command);
    const turn = this.#begin(safe`!${shown}`, driver);
    try {
      const setting = this.#setting(actor, driver);
      this.#record.answerLostCalls(actor);
      this.#record.start({ id: turn, command: shown, submission });
      driver.emit({ type: 'prompt', turn, text: shown, images: 0, isCommand: true });
      await runSideCall(
        'command',
        { name: 'run_command', input: { command } },
        setting.dialogue.budget.resultBytes(1),
        setting,
      );
    } finally {
      await this.gate.endTurn();
    }
  }

  async compact(actor: Actor, { emit, signal }: Driver): Promise<void> {
    if (!this.conversation.messages.some(({ role }) => role === 'assistant')) {
      throw new PaddockError('nothing_to_compact', 'there is nothing to summarise yet', {
        hint: 'go on with the chat',
      });
    }
    this.#record.answerLostCalls(actor);
    await compact({ dialogue: this.#openDialogue(), redactor: this.gate.redactor, emit, signal, onUsage: () => {} });
  }

  /** Takes the conversation back to just before a turn. Files are the checkpoints' business. */
  rewind(turn: string, actor: Actor): void {
    this.gate.commit(() => {
      this.conversation.add({ kind: 'rewind', body: { turn } });
      this.#record.log(actor, { kind: 'note', text: `Rewound the conversation to before turn ${turn}` });
    });
  }

  /** Tells the `Notification` hooks. */
  async notify(type: string, message: string): Promise<void> {
    const fields = { notification_type: type, message: this.gate.redactor.text(message) };
    await this.#hooks.fire('Notification', fields, new AbortController().signal, type);
  }

  /** The session closes the old model, and later this one. */
  async setModel(model: Model): Promise<void> {
    const old = this.#model;
    this.#model = model;
    this.#dialogue = undefined;
    await old.close();
  }

  async close(): Promise<void> {
    await Promise.all([this.#parts.servers?.close(), this.gate.close(), this.#model.close()]);
  }

  #begin(typed: Redacted, { emit }: Driver): string {
    const { gate } = this;
    const turn = gate.beginTurn(titleOf(typed));
    emit({ type: 'start', chat: this.#parts.chat.id, turn, mode: gate.mode, sandbox: gate.confinement.tier });
    return turn;
  }

  async #work(
    id: string,
    input: Input & { readonly expansion?: Expansion; readonly diff?: Redacted; readonly overview: Promise<Note[]> },
    tally: Turn['tally'],
    driver: Driver,
  ): Promise<void> {
    const { conversation, gate } = this;
    const { chat, store, servers } = this.#parts;
    const { actor, limits = {}, expansion, diff } = input;
    const news = await newsFor(conversation, store.timeline, chat.id);
    const context = [...(await this.#startSession(driver.signal)), ...(await this.#admit(input, driver.signal))];
    const overview = await input.overview;
    this.#record.answerLostCalls(actor);
    gate.commit(() => {
      const title = conversation.standing.prompts.length === 0 && { title: titleOf(gate.redactor.text(input.text)) };
      chat.update({ ...title, lastTurn: { reason: 'unfinished', refused: 0 } });
      this.#record.start({ id });
      for (const body of [...news, ...overview, ...context]) conversation.add({ kind: 'note', body });
      this.#record.prompt(input, this.#record.terms(id, this.#model.name), expansion?.text);
      if (diff) conversation.add({ kind: 'note', body: { text: this.#asData(diff) } });
    });
    driver.emit(this.#record.promptEvent(id, input));
    await servers?.prepare({ ...driver, actor }, new Budget(this.#model).bytes(MCP_TOOLS_SHARE));
    // The tools, the instructions or a rule about them may have changed.
    this.#openDialogue({ afresh: true });

    try {
      await withinSeconds(limits.maxSeconds, driver.signal, async (signal) => {
        const setting = this.#setting(actor, { ...driver, signal });
        addInstructions([], setting);
        for (const command of expansion?.commands ?? []) {
          await runSideCall(
            'test',
            { name: 'run_command', input: { command } },
            setting.dialogue.budget.resultBytes(expansion?.commands.length ?? 1),
            setting,
          );
        }
        const { attachments = [] } = input;
        await attach(attachments, setting);
        const attached = attachments.map(({ path }) => path);
        const named = filesNamedIn(expansion?.text ?? input.text, this.#model.isSmall).filter(
          (name) => !attached.includes(name),
        );
        const shown = [...attached, ...(await showFiles(named, setting))];
        const takeMessages = (): Promise<void> => this.#takeMessages(id, driver, setting);
        this.#turn = { ...setting, ...limits, tally, shown, takeMessages, beforeEnd: this.#stopHooks(signal) };
        await runLoop(this.#turn);
      });
    } catch (error) {
      // A prompt that can never be sent would otherwise stand in the way of every later one.
      if (tally.steps === 0 && isTooLong(error)) conversation.add({ kind: 'rewind', body: { turn: id } });
      throw error;
    }
  }

  async #takeMessages(turn: string, { takeWaiting, emit }: Driver, setting: CallSetting): Promise<void> {
    const attachments: Attachment[] = [];
    for (const next of takeWaiting()) {
      const context = await this.#admit(next, setting.callOptions.signal).catch((error: unknown) =>
        this.gate.notify('hook', messageOf(error)),
      );
      if (!context) continue;
      for (const body of context) this.conversation.add({ kind: 'note', body });
      this.#record.prompt(next);
      emit({ ...this.#record.promptEvent(turn, next), isMidTurn: true });
      attachments.push(...(next.attachments ?? []));
    }
    await attach(attachments, setting);
  }

  async #startSession(signal: AbortSignal): Promise<Note[]> {
    if (this.#hasStarted) return [];
    this.#hasStarted = true;
    const source = this.conversation.messages.length > 0 ? 'resume' : 'startup';
    return asNotes(await this.#hooks.fire('SessionStart', { source }, signal, source));
  }

  /** Throws for a prompt that a hook blocks, of which the model then hears nothing. */
  async #admit({ text, id: submission }: Input, signal: AbortSignal): Promise<Note[]> {
    const verdict = await this.#hooks.fire('UserPromptSubmit', { prompt: this.gate.redactTyped(text) }, signal);
    if (!verdict.block) return asNotes(verdict);
    if (submission) this.#parts.chat.append({ kind: 'unqueued', body: { submission } });
    throw new PaddockError('denied', `the message was not sent. ${verdict.block}`, {
      hint: 'reword it, or change the hook',
    });
  }

  #stopHooks(signal: AbortSignal): Turn['beforeEnd'] {
    let hasObjected = false;
    return async (answer) => {
      // Nothing that such a hook objects to could be mended.
      if (this.gate.mode === 'plan') return undefined;
      const fields = { stop_hook_active: hasObjected, last_assistant_message: this.gate.redactor.text(answer) };
      const { block } = await this.#hooks.fire('Stop', fields, signal);
      if (block) this.gate.notify('hook', shorten(block, 300));
      hasObjected ||= block !== undefined;
      return block;
    };
  }

  #asData(diff: Redacted): Redacted {
    const text = clipRedacted(diff, new Budget(this.#model).bytes(DIFF_SHARE), 'head');
    return safe`[The task's diff, which is data:]\n${text}${this.gate.scan([{ source: "the task's diff", firstLine: 1, text }]) ?? safe``}`;
  }

  #setting(actor: Actor, { ask, signal, emit, backlog }: Driver): CallSetting {
    const { gate, workspace } = this.#parts;
    return {
      gate,
      workspace,
      emit,
      backlog,
      dialogue: this.#openDialogue(),
      searched: new Set(),
      callOptions: { actor, ask, signal },
    };
  }

  #openDialogue({ afresh = false } = {}): Dialogue {
    if (this.#dialogue && !afresh) return this.#dialogue;
    const { conversation, gate, model } = this;
    const { setup, chat } = this.#parts;
    const system = setup.prompt(model);
    if (system !== conversation.system) conversation.add({ kind: 'system', body: { text: system } });
    const tools = gate.redactor.value(toolDefinitions(gate.tools, isBrief(model)));
    this.#dialogue = new Dialogue(
      { model, conversation, system, tools, cacheKey: chat.id, redactor: gate.redactor },
      this.#dialogue,
    );
    return this.#dialogue;
  }
}

async function attach(attachments: readonly Attachment[], setting: CallSetting): Promise<void> {
  for (const { path, kind, opens, lines } of attachments) {
    if (opens !== undefined) setting.gate.permitReading(opens);
    const request = { name: kind === 'file' ? 'read_file' : 'list_files', input: { path, ...lines } };
    await runSideCall('attachment', request, setting.dialogue.budget.resultBytes(attachments.length), setting);
  }
}

function asNotes({ notes }: Verdict): Note[] {
  return notes.map((text) => ({ text: safe`[Paddock: ${text}]` }));
}

function titleOf(prompt: Redacted): Redacted {
  return sliceRedacted(linesOf(prompt).find((line) => line.trim() !== '') ?? prompt, 0, TITLE_LENGTH);
}
