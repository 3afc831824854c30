import { randomUUID } from 'node:crypto';
import type { Entry } from '../../agent/entries.ts';
import { PaddockError } from '../../base/errors.ts';
import { type Submission, asCommand } from '../../protocol/chat.ts';
import type { Actor } from '../../protocol/questions.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import type { ChatEntry } from '../../store/store-types.ts';

const MAX_WAITING = 20;

export interface Waiting extends Submission {
  readonly id: string;
  readonly actor: Actor;
  /** Redacted. It is all that is stored, so after a restart `text` is this too. */
  readonly shown: string;
}

type QueueEntry =
  | { readonly kind: 'queued'; readonly body: Omit<Waiting, 'shown'> }
  | { readonly kind: 'unqueued'; readonly body: { readonly submission: string } }
  | Entry;

/** The messages that a chat has accepted and not yet used. One leaves in the same commit that makes it part of a turn. */
export class Queue {
  #waiting: Waiting[] = [];
  readonly #known = new Set<string>();

  constructor(stored: readonly ChatEntry[] = []) {
    for (const { kind, body } of stored as readonly QueueEntry[]) {
      if (kind === 'queued') this.#add({ ...body, shown: body.text });
      if (kind === 'unqueued' || kind === 'turn' || kind === 'message') this.remove(body.submission);
    }
  }

  get waiting(): readonly Waiting[] {
    return this.#waiting;
  }

  has(id: string | undefined): boolean {
    return id !== undefined && this.#known.has(id);
  }

  /** `store` is called before the message counts as accepted. */
  accept(submission: Submission, actor: Actor, shown: Redacted, store?: (entry: ChatEntry) => void): Waiting {
    if (this.#waiting.length >= MAX_WAITING) {
      throw new PaddockError('chat_busy', `${MAX_WAITING} messages wait already`, { hint: 'let the turn go on' });
    }
    const message = { ...submission, id: submission.id ?? randomUUID(), actor };
    store?.({ kind: 'queued', body: { ...message, text: shown } });
    return this.#add({ ...message, shown });
  }

  #add(message: Waiting): Waiting {
    this.#known.add(message.id);
    this.#waiting.push(message);
    return message;
  }

  /** For one that was taken, and whose turn could not begin. */
  putBack(message: Waiting): void {
    this.#waiting.unshift(message);
  }

  remove(id: string | undefined): void {
    this.#waiting = this.#waiting.filter((message) => message.id !== id);
  }
}

export function unqueued({ id }: Waiting): ChatEntry {
  return { kind: 'unqueued', body: { submission: id } };
}

export function steers({ kind, text, when = 'step' }: Submission): boolean {
  // A command has a turn of its own.
  return kind === 'prompt' && when === 'step' && !asCommand(text);
}

/** As the user would type it again. */
export function asTyped(kind: Submission['kind'], text: string): string {
  return kind === 'command' ? `!${text}` : text;
}
