import { ownPathOf } from '../config/access.ts';
import { PaddockError } from '../base/errors.ts';
import type { McpServers } from '../extensions/mcp/index.ts';
import type { Model } from '../models/model-types.ts';
import type { Attachment, Submission } from '../protocol/chat.ts';
import { type EndEvent, NO_USAGE } from '../protocol/events.ts';
import { type Actor, type Ask, describePermit } from '../protocol/questions.ts';
import type { Redacted } from '../protocol/redacted.ts';
import type { PromptItem } from '../protocol/transcript.ts';
import type { Gate } from '../security/gate/gate.ts';
import { textOf } from '../security/gate/present.ts';
import { linesOf, safe, sliceRedacted, storedAsRedacted } from '../security/secrets/compose.ts';
import type { ChatWriter, Timeline, TimelineEvent, TurnTerms } from '../store/store-types.ts';
import { filesNamedIn, overviewNote, showFiles } from './briefing.ts';
import { Budget } from './budget.ts';
import { type CallSetting, runSideCall } from './calls.ts';
import { compact, isTooLong } from './compaction.ts';
import type { Conversation } from './conversation.ts';
import { Dialogue } from './dialogue.ts';
import { asFailure, endingOf, withinSeconds } from './ending.ts';
import type { TurnStart } from './entries.ts';
import { INSTRUCTIONS_SHARE, readInstructions } from './instructions.ts';
import { type Turn, runLoop } from './loop.ts';
import { newsFor } from './news.ts';
import { isBrief, systemPrompt, toolDefinitions } from './prompt.ts';

const TITLE_LENGTH = 80;
/** Of the window. MCP tools that would take more are loaded on demand. */
const MCP_TOOLS_SHARE = 0.25;

/** Who is driving, and how to reach them. */
export interface Driver extends Pick<CallSetting, 'emit' | 'backlog'> {
  readonly ask: Ask;
  readonly signal: AbortSignal;
  /** Hands over the prompts that wait for the running turn's next step. */
  readonly takeWaiting: () => readonly Input[];
}

export interface Input extends Omit<Submission, 'kind' | 'when'> {
  readonly actor: Actor;
}

export interface SessionParts {
  readonly gate: Gate;
  readonly model: Model;
  readonly conversation: Conversation;
  readonly chat: ChatWriter;
  readonly timeline: Timeline;
  readonly workspace: string;
  readonly servers?: McpServers;
}

/** The agent in one open chat. Its owner, the live chat, has it do one thing at a time. */
export class Session {
  readonly gate: Gate;
  readonly conversation: Conversation;
  readonly #parts: SessionParts;
  #model: Model;
  #dialogue: Dialogue | undefined;

  constructor(parts: SessionParts) {
    this.gate = parts.gate;
    this.conversation = parts.conversation;
    this.#model = parts.model;
    this.#parts = parts;
  }

  get model(): Model {
    return this.#model;
  }

  contextUse(): { readonly tokens: number; readonly window: number } {
    return { tokens: this.#openDialogue().contextTokens(), window: this.#model.contextWindow };
  }

  /** Emits `start` first and `end` last, however the turn goes. */
  async runTurn(input: Input, driver: Driver): Promise<EndEvent> {
    const started = performance.now();
    const { gate } = this;
    const tally = { steps: 0, usage: NO_USAGE };
    const id = this.#begin(gate.redactTyped(input.text), driver);
    let failure = await this.#work(id, input, tally, driver).then(() => undefined, asFailure);
    await this.#parts.servers?.endTurn();
    const { changes, refused } = await gate.endTurn().catch((error: unknown) => {
      failure ??= asFailure(error);
      return { changes: [], refused: [] };
    });

    const summary = {
      ...tally,
      dollars: tally.usage.dollars,
      milliseconds: Math.round(performance.now() - started),
      changes: gate.redactor.value(changes),
      refused: refused.length > 0 ? gate.redactor.value(refused) : undefined,
    };
    const end = (): EndEvent => ({ type: 'end', ...endingOf(failure, driver.signal, gate.redactor), ...summary });
    try {
      this.#recordEnd(end(), input);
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
      this.#answerLostCalls(actor);
      this.#recordStart({ id: turn, command: shown, submission });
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
    this.#answerLostCalls(actor);
    await compact({ dialogue: this.#openDialogue(), redactor: this.gate.redactor, emit, signal, onUsage: () => {} });
  }

  /** Takes the conversation back to just before a turn. Files are the checkpoints' business. */
  rewind(turn: string, actor: Actor): void {
    this.gate.commit(() => {
      this.conversation.add({ kind: 'rewind', body: { turn } });
      this.#log(actor, { kind: 'note', text: `Rewound the conversation to before turn ${turn}` });
    });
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

  async #work(id: string, input: Input, tally: Turn['tally'], driver: Driver): Promise<void> {
    const { conversation, gate } = this;
    const { chat, timeline, servers } = this.#parts;
    const { actor, limits = {} } = input;
    const news = await newsFor(conversation, timeline, chat.id);
    const overview = overviewNote(conversation, gate);
    this.#answerLostCalls(actor);
    gate.commit(() => {
      const title = conversation.standing.prompts.length === 0 && { title: titleOf(gate.redactor.text(input.text)) };
      chat.update({ ...title, lastTurn: { reason: 'unfinished', refused: 0 } });
      this.#recordStart({ id });
      for (const body of [...news, ...overview]) conversation.add({ kind: 'note', body });
      this.#recordPrompt(input, this.#terms(id));
    });
    driver.emit(this.#promptEvent(id, input));
    await servers?.prepare({ ...driver, actor }, new Budget(this.#model).bytes(MCP_TOOLS_SHARE));
    // The tools, the instructions or a rule about them may have changed.
    this.#openDialogue({ afresh: true });

    try {
      await withinSeconds(limits.maxSeconds, driver.signal, async (signal) => {
        const setting = this.#setting(actor, { ...driver, signal });
        const takeMessages = async (): Promise<void> => {
          const waiting = driver.takeWaiting();
          for (const next of waiting) {
            this.#recordPrompt(next);
            driver.emit({ ...this.#promptEvent(id, next), isMidTurn: true });
          }
          await attach(
            waiting.flatMap((next) => next.attachments ?? []),
            setting,
          );
        };
        const { attachments = [] } = input;
        await attach(attachments, setting);
        const attached = attachments.map(({ path }) => path);
        const named = filesNamedIn(input.text, this.#model.isSmall).filter((name) => !attached.includes(name));
        const shown = [...attached, ...(await showFiles(named, setting))];
        await runLoop({ ...setting, ...limits, tally, shown, takeMessages });
      });
    } catch (error) {
      // A prompt that can never be sent would otherwise stand in the way of every later one.
      if (tally.steps === 0 && isTooLong(error)) conversation.add({ kind: 'rewind', body: { turn: id } });
      throw error;
    }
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

  #recordStart(start: Omit<TurnStart, 'sandbox' | 'mode'>): void {
    this.conversation.add({
      kind: 'turn',
      body: { ...start, sandbox: this.gate.confinement.tier, mode: this.gate.mode },
    });
  }

  #recordPrompt({ text: typed, images, actor, id: submission }: Input, turn?: TurnTerms): void {
    const text = this.gate.redactTyped(typed);
    this.gate.commit(() => {
      this.#log(actor, { kind: 'prompt', text, workspace: ownPathOf(this.gate.scope), turn });
      this.conversation.add({ kind: 'message', body: { role: 'user', text, images, submission } });
    });
  }

  #promptEvent(turn: string, { text, images = [] }: Input): PromptItem {
    return { type: 'prompt', turn, text: this.gate.redactor.text(text), images: images.length, isCommand: false };
  }

  #terms(id: string): TurnTerms {
    const { gate } = this;
    const { read, write, env } = gate.scope.grants;
    const named = Object.entries({ read, write, env }).flatMap(([kind, values]) =>
      values.map((value) => `${kind} ${value}`),
    );
    const own = Object.values(gate.scope.task?.grants ?? {}).flat();
    const grants = [
      ...named.filter((grant) => !own.some((path) => grant.endsWith(` ${path}`))),
      ...gate.policy().permits.map(describePermit),
    ];
    return {
      id,
      sandbox: gate.confinement.tier,
      mode: gate.mode,
      ...gate.redactor.value({ model: this.#model.name, grants }),
    };
  }

  #recordEnd(end: EndEvent, { actor, limits: { until } = {} }: Input): void {
    const { reason, error, usage, refused = [] } = end;
    const check = until ? { command: this.gate.redactor.text(until), passed: reason === 'done' } : undefined;
    this.gate.commit(() => {
      this.conversation.add({ kind: 'turn_end', body: end });
      this.#log(actor, {
        kind: 'end',
        reason,
        error: error?.message,
        refused,
        usage,
        check,
        changed: this.gate.takesCheckpoints ? end.changes.length : undefined,
      });
      this.#parts.chat.update({ lastTurn: { reason, refused: refused.length } });
    });
  }

  #log(actor: Actor, event: TimelineEvent): void {
    this.#parts.timeline.append(actor, event, this.#parts.chat.id);
  }

  /** A call that was cut off by a crash may have run, so it is never run again. */
  #answerLostCalls(actor: Actor): void {
    const output = safe`Paddock was interrupted during this call, so its outcome is unknown. Inspect before you repeat it.`;
    for (const { id, name } of this.conversation.unansweredCalls()) {
      const record = {
        id: storedAsRedacted(id),
        name: storedAsRedacted(name),
        code: 'outcome_unknown',
        output,
      } as const;
      this.gate.commit(() => {
        this.#log(actor, { kind: 'result', id, code: record.code, summary: textOf(record) });
        this.conversation.add({ kind: 'call', body: record });
      });
    }
  }

  #openDialogue({ afresh = false } = {}): Dialogue {
    if (this.#dialogue && !afresh) return this.#dialogue;
    const { conversation, gate, model } = this;
    const { workspace, chat } = this.#parts;
    const instructions = readInstructions('.', new Budget(model).bytes(INSTRUCTIONS_SHARE), gate);
    const system = systemPrompt(gate.redactor.text(workspace), instructions, isBrief(model));
    if (system !== conversation.system) conversation.add({ kind: 'system', body: { text: system } });
    const tools = gate.redactor.value(toolDefinitions(gate.tools, isBrief(model)));
    this.#dialogue = new Dialogue({ model, conversation, system, tools, cacheKey: chat.id }, this.#dialogue);
    return this.#dialogue;
  }
}

async function attach(attachments: readonly Attachment[], setting: CallSetting): Promise<void> {
  for (const { path, kind, opens } of attachments) {
    if (opens !== undefined) setting.gate.permitReading(opens);
    const request = { name: kind === 'file' ? 'read_file' : 'list_files', input: { path } };
    await runSideCall('attachment', request, setting.dialogue.budget.resultBytes(attachments.length), setting);
  }
}

function titleOf(prompt: Redacted): Redacted {
  return sliceRedacted(linesOf(prompt).find((line) => line.trim() !== '') ?? prompt, 0, TITLE_LENGTH);
}
