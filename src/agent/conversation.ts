import type { JsonObject } from '../base/json.ts';
import type { Message, ToolCall } from '../models/model-types.ts';
import type { Image } from '../protocol/calls.ts';
import type { Mode, Tier } from '../protocol/choices.ts';
import type { EndEvent } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { joinRedacted } from '../security/secrets/compose.ts';
import type { ChatEntry } from '../store/store-types.ts';

/** What the agent stores in a chat. Replaying these gives the conversation back, so the shapes never change. */
export type Entry =
  | { readonly kind: 'system'; readonly body: { readonly text: Redacted } }
  /** With `command`, the user typed that instead of a prompt, and the next note holds its output. */
  | {
      readonly kind: 'turn';
      readonly body: { readonly id: string; readonly sandbox: Tier | 'unavailable'; readonly command?: Redacted };
    }
  /** With the role `user`, the user's own words. `diff` is for screens alone. */
  | { readonly kind: 'message'; readonly body: Message & { readonly diff?: Redacted } }
  /** Paddock's words to the model: a change of mode, a folder's instructions, a failed check. */
  | {
      readonly kind: 'note';
      readonly body: {
        readonly text: Redacted;
        readonly mode?: Mode;
        readonly instructionsOf?: string;
        readonly images?: readonly Image[];
        /** The call that read what the user attached. Its result follows the text's first line. */
        readonly attached?: {
          readonly id: Redacted;
          readonly name: Redacted;
          readonly input: Redacted<JsonObject>;
          readonly ok: boolean;
        };
      };
    }
  /** `text` replaces all but the last `kept` messages. */
  | {
      readonly kind: 'compaction';
      readonly body: { readonly summary: Redacted; readonly text: Redacted; readonly kept: number };
    }
  | { readonly kind: 'turn_end'; readonly body: EndEvent }
  /** Back to just before that turn. */
  | { readonly kind: 'rewind'; readonly body: { readonly turn: string } };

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
  readonly summary?: Redacted;
}

/** A chat as the model sees it. It only grows, until a compaction or a rewind, so that prompt caches hold. */
export class Conversation {
  system: Redacted | undefined;
  standing: Standing = { prompts: [], instructions: new Map(), mode: 'auto' };
  #messages: Message[] = [];
  readonly #turnStarts = new Map<string, { messages: Message[]; length: number; standing: Standing }>();
  readonly #save: (entry: Entry) => void;

  constructor(stored: Iterable<ChatEntry>, save: (entry: Entry) => void) {
    this.#save = save;
    for (const entry of stored) this.#apply(entry as Entry);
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
      case 'turn':
        this.#turnStarts.set(body.id, { messages: this.#messages, length: this.#messages.length, standing });
        break;
      case 'message':
        this.#messages.push(body);
        if (body.role === 'user') {
          this.standing = { ...standing, prompts: [...standing.prompts, { text: body.text, interrupted: false }] };
        }
        break;
      case 'note':
        this.#messages.push({ role: 'user', text: body.text, ...(body.images && { images: body.images }) });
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
        if (last && body.reason === 'interrupted') {
          this.standing = { ...standing, prompts: standing.prompts.with(-1, { ...last, interrupted: true }) };
        }
        break;
      }
      case 'rewind':
        this.#rewind(body.turn);
        break;
    }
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
