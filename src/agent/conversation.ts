import type { Message, ToolCall, ToolDefinition } from '../models/model-types.ts';
import type { Mode } from '../protocol/choices.ts';
import type { EndReason } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { joinRedacted } from '../security/secrets/compose.ts';
import type { ChatEntry } from '../store/store-types.ts';
import { type Entry, type ProcessNews, resultMessage, sideCallMessage } from './entries.ts';
import { readEntries } from './stored-entries.ts';

export interface Prompt {
  readonly text: Redacted;
  readonly interrupted: boolean;
}

/** What must outlive a compaction. Each change makes a new one, so a turn's start is kept by reference. */
export interface Standing {
  readonly prompts: readonly Prompt[];
  /** By folder, relative to the workspace. */
  readonly instructions: ReadonlyMap<string, Redacted>;
  /** The mode that the model was last told of. */
  readonly mode: Mode;
  /** The background commands that the model believes to run, by id. */
  readonly processes: ReadonlyMap<string, Redacted>;
  readonly summary?: Redacted;
  /** The model knows of the undos up to this record of the timeline. */
  readonly undosUpTo?: number;
  /** How the last prompt's turn ended. */
  readonly lastEnding?: EndReason | 'unfinished';
}

/** A chat as the model sees it. It only grows, until a compaction or a rewind, so that prompt caches hold. */
export class Conversation {
  system: Redacted | undefined;
  /** As the last request offered them. */
  tools: readonly ToolDefinition[] | undefined;
  standing: Standing = { prompts: [], instructions: new Map(), processes: new Map(), mode: 'auto' };
  #messages: Message[] = [];
  readonly #turnStarts = new Map<string, { messages: Message[]; length: number; standing: Standing }>();
  readonly #save: (entry: Entry) => void;

  constructor(stored: Iterable<ChatEntry>, save: (entry: Entry) => void) {
    this.#save = save;
    for (const entry of readEntries(stored)) this.#apply(entry);
  }

  get messages(): readonly Message[] {
    return this.#messages;
  }

  /** The messages for a request. Some chat templates reject two user messages in a row, so those are joined. */
  forRequest(messages: readonly Message[] = this.#messages): Message[] {
    const joined: Message[] = [];
    for (const message of messages) {
      const last = joined.at(-1);
      if (message.role !== 'user' || last?.role !== 'user') joined.push(message);
      else {
        const images = [...(last.images ?? []), ...(message.images ?? [])];
        joined[joined.length - 1] = { role: 'user', text: joinRedacted([last.text, message.text], '\n\n'), images };
      }
    }
    return joined;
  }

  /** Stores first: what could not be stored is never part of a request. */
  add(entry: Entry): void {
    this.#save(entry);
    this.#apply(entry);
  }

  hasTurn(id: string): boolean {
    return this.#turnStarts.has(id);
  }

  /** The calls of the last reply that have no result, because Paddock ended while they ran. */
  unansweredCalls(): Redacted<ToolCall>[] {
    const index = this.#messages.findLastIndex(({ role }) => role === 'assistant');
    const reply = this.#messages[index];
    if (reply?.role !== 'assistant') return [];
    const answered = new Set(this.#messages.slice(index).map((message) => message.role === 'tool' && message.callId));
    return reply.calls.filter(({ id }) => !answered.has(id));
  }

  #apply({ kind, body }: Entry): void {
    const { standing } = this;
    switch (kind) {
      case 'system':
        this.system = body.text;
        break;
      case 'request':
        this.tools = body.tools ?? this.tools;
        break;
      case 'failure':
        break;
      case 'turn':
        this.#turnStarts.set(body.id, { messages: this.#messages, length: this.#messages.length, standing });
        break;
      case 'message':
        this.#messages.push(body);
        if (body.role === 'user') {
          const prompts = [...standing.prompts, { text: body.text, interrupted: false }];
          this.standing = { ...standing, prompts, lastEnding: 'unfinished' };
        }
        break;
      case 'call':
        this.#messages.push(resultMessage(body));
        if (body.process) this.#noteProcess(body.process);
        break;
      case 'side_call':
        this.#messages.push(sideCallMessage(body));
        break;
      case 'note':
        this.#messages.push({ role: 'user', text: body.text });
        if (body.undosUpTo) this.standing = { ...standing, undosUpTo: body.undosUpTo };
        if (body.process) this.#noteProcess(body.process);
        if (body.mode) this.standing = { ...standing, mode: body.mode };
        if (body.instructionsOf !== undefined) {
          this.standing = {
            ...standing,
            instructions: new Map(standing.instructions).set(body.instructionsOf, body.text),
          };
        }
        break;
      case 'compaction':
        this.#messages = [
          { role: 'user', text: body.text },
          ...this.#messages.slice(this.#messages.length - body.kept),
        ];
        this.standing = { ...standing, summary: body.summary };
        break;
      case 'turn_end': {
        const last = standing.prompts.at(-1);
        const isMarked = last && body.reason === 'interrupted' && standing.lastEnding === 'unfinished';
        const prompts = isMarked ? standing.prompts.with(-1, { ...last, interrupted: true }) : standing.prompts;
        if (standing.lastEnding === 'unfinished') this.standing = { ...standing, prompts, lastEnding: body.reason };
        break;
      }
      case 'rewind':
        this.#rewind(body.turn);
        break;
    }
  }

  #noteProcess({ id, running }: ProcessNews): void {
    const processes = new Map(this.standing.processes);
    if (running === undefined) processes.delete(id);
    else processes.set(id, running);
    this.standing = { ...this.standing, processes };
  }

  #rewind(turn: string): void {
    const start = this.#turnStarts.get(turn);
    if (!start) return;
    this.#messages = start.messages.slice(0, start.length);
    this.standing = start.standing;
    const turns = [...this.#turnStarts.keys()];
    for (const later of turns.slice(turns.indexOf(turn))) this.#turnStarts.delete(later);
  }
}
