import type { KeyObject } from 'node:crypto';
import type { Check } from '../protocol/events.ts';
import type { Json } from '../base/json.ts';
import type { Refused } from '../protocol/calls.ts';
import type { EndReason, Usage } from '../protocol/events.ts';
import type { Actor } from '../protocol/questions.ts';

export interface ChatSummary {
  readonly id: string;
  readonly workspace: string;
  readonly title: string;
  /** The cockpit account that started it, if one did. */
  readonly owner: string | undefined;
  /** ISO 8601. */
  readonly createdAt: string;
  readonly updatedAt: string;
  /** The chat that started it, if one did. */
  readonly parent?: string;
  readonly lastTurn?: TurnOutcome;
  /** Its owner, a member of the cockpit, has deleted it. */
  readonly isHidden?: boolean;
}

export interface TurnOutcome {
  /** `unfinished` while the turn runs, and for good when its process was killed. */
  readonly reason: EndReason | 'unfinished';
  /** How many calls and connections the guards refused. */
  readonly refused: number;
}

export type ChatDetails = Pick<ChatSummary, 'workspace'> &
  Partial<Pick<ChatSummary, 'title' | 'owner' | 'parent' | 'lastTurn' | 'isHidden'>>;

/** One item of a chat. `kind` is stored in plain; `body` is encrypted with the chat's own key. */
export interface ChatEntry {
  readonly kind: string;
  readonly body: unknown;
}

/** The right to write to one chat. */
export interface ChatWriter {
  readonly id: string;
  /** 32 bytes that key this chat's placeholders. The same after a resume and a key rotation. */
  readonly placeholderKey: Uint8Array;
  append(entry: ChatEntry): void;
  update(details: Pick<ChatDetails, 'title' | 'lastTurn' | 'isHidden'>): void;
  release(): void;
}

export interface ChatFilter {
  readonly workspace?: string;
  readonly owner?: string;
  /** Milliseconds since 1970. */
  readonly updatedBefore?: number;
  readonly limit?: number;
}

export interface Chats {
  create(details: ChatDetails): ChatWriter;
  /** Throws `chat_busy` while a living process holds the chat, and `chat_not_found`. */
  open(id: string): ChatWriter;
  /** `id` may be a unique prefix. */
  get(id: string): ChatSummary | undefined;
  /** The most recently updated first. */
  list(filter?: ChatFilter): ChatSummary[];
  /** `from` counts the entries to leave out. */
  entries(id: string, from?: number): Iterable<ChatEntry>;
  /** Destroys the chat's key, records who did, and gives the whole id. Throws `chat_busy` while anyone holds the chat. */
  delete(id: string, actor?: Actor): string;
}

/** What a turn began with. */
export interface TurnTerms {
  readonly id: string;
  readonly model: string;
  readonly sandbox: string;
  readonly mode: string;
  /** Such as `host example.org`. */
  readonly grants: readonly string[];
}

/** What the timeline records. All text is already redacted. */
export type TimelineEvent =
  /** `turn` is set on the prompt that begins one. */
  | { readonly kind: 'prompt'; readonly text: string; readonly workspace: string; readonly turn?: TurnTerms }
  /** A plain read that succeeded has this record alone, with the `summary` of its result. */
  | {
      readonly kind: 'call';
      readonly id: string;
      readonly tool: string;
      readonly input: unknown;
      readonly summary?: string;
    }
  | {
      readonly kind: 'decision';
      readonly id: string;
      readonly verdict: 'allow' | 'ask' | 'deny';
      readonly reason: string;
    }
  | { readonly kind: 'approval'; readonly id: string; readonly answer: string; readonly reason: string }
  /** `status` tells how a command ended. */
  | {
      readonly kind: 'result';
      readonly id: string;
      readonly code: string;
      readonly status?: string;
      readonly summary: string;
    }
  | {
      readonly kind: 'undo' | 'redo';
      readonly workspace: string;
      readonly turn: string;
      readonly paths: readonly string[];
    }
  | {
      readonly kind: 'end';
      readonly reason: EndReason;
      readonly error?: string;
      readonly refused: readonly Refused[];
      readonly usage?: Usage;
      readonly check?: Check;
      /** How many files. Absent where no checkpoints are taken. */
      readonly changed?: number;
    }
  | { readonly kind: 'host'; readonly host: string }
  | { readonly kind: 'hook'; readonly event: string; readonly command: string; readonly status: string }
  | { readonly kind: 'flag'; readonly flags: readonly string[] }
  /** Commands held stand-ins for these secrets or their real values, or `host` was sent them. */
  | {
      readonly kind: 'secret';
      readonly use: 'stand-in' | 'real' | 'sent';
      readonly names: readonly string[];
      readonly host?: string;
    }
  | { readonly kind: 'sign_in'; readonly ok: boolean; readonly method: string }
  | { readonly kind: 'note'; readonly text: string };

/** The store itself records where it found the timeline altered (`alarm`), or cut short by a power cut (`outage`). */
export type RecordedEvent = TimelineEvent | { readonly kind: 'alarm' | 'outage'; readonly text: string };

export interface TimelineRecord {
  readonly sequence: number;
  /** ISO 8601. */
  readonly time: string;
  readonly kind: string;
  readonly via: string;
  readonly chat?: string;
  /** Who asked. This and `event` are gone once the record's chat is deleted. */
  readonly name?: string;
  readonly event?: RecordedEvent;
  /** Set, in place of `name` and `event`, when the content fails authentication. */
  readonly damaged?: true;
}

export interface TimelineQuery {
  /** The `next` of the page before. */
  readonly before?: number;
  /** A whole id. */
  readonly chat?: string;
  readonly kinds?: readonly string[];
  /** Milliseconds since 1970. */
  readonly since?: number;
  /** Text to find in a record's content, in any case. */
  readonly search?: string;
  /** Default 100. */
  readonly limit?: number;
}

export interface TimelinePage {
  /** The newest first. */
  readonly records: readonly TimelineRecord[];
  /** Set when older records match too. */
  readonly next?: number;
}

export interface Verification {
  readonly ok: boolean;
  readonly records: number;
  readonly last: { readonly sequence: number; readonly hash: string };
  readonly publicKey: string;
  /** Each way in which the timeline was altered. */
  readonly problems: readonly string[];
  /** What is worth knowing but proves no alteration. */
  readonly notes: readonly string[];
}

export interface Timeline {
  /** With `chat`, the content is encrypted with that chat's key, and goes when the chat is deleted. */
  append(actor: Actor, event: TimelineEvent | readonly TimelineEvent[], chat?: string): void;
  read(query?: TimelineQuery): Promise<TimelinePage>;
  /** `anchor` is the text that `log anchor` printed. */
  verify(anchor?: string): Promise<Verification>;
}

/** Small encrypted values, such as provider keys and remembered answers. Only `space` is stored in plain. */
export interface Values {
  /** Gives what `read` gave the last time, until a value has changed in any process. */
  cached<T>(read: () => T): () => T;
  get(space: string, key: string): unknown;
  set(space: string, key: string, value: Json): void;
  /** Reads, changes and writes in one transaction, so that no other process's change is lost. */
  update(space: string, key: string, change: (current: unknown) => Json): void;
  delete(space: string, key: string): void;
  list(space: string): { readonly key: string; readonly value: unknown }[];
}

/** Encrypts what is kept outside the database, with the newest key. It still opens after a key rotation. */
export interface Sealer {
  seal(plain: Uint8Array, context: string): Buffer;
  open(sealed: Uint8Array, context: string): Buffer;
  /** What checkpoint format 1 sealed, with a key that no rotation changes. */
  openFormatOne(sealed: Uint8Array, context: string): Buffer;
  /** A keyed hash in hex, the same for good. */
  fingerprint(data: string | Uint8Array): string;
  /** A keyed hash that changes with the key, so that an old key cannot test a guess at new content. */
  tag(data: string | Uint8Array): string;
  /** Those that `seal` and `tag` use now, for another thread. */
  keys(): SealingKeys;
}

export interface SealingKeys {
  readonly generation: number;
  readonly data: KeyObject;
  readonly tags: KeyObject;
}

/** Every write is committed when its call returns, unless it is inside `batch`. */
export interface Store {
  readonly chats: Chats;
  readonly timeline: Timeline;
  readonly values: Values;
  readonly sealer: Sealer;
  /** The Ed25519 key that signs the timeline's head. Sign only messages that cannot be taken for one. */
  readonly signer: { readonly publicKey: string; sign(message: Uint8Array): Buffer };
  /** Commits several writes at once. It may nest. */
  batch<T>(writes: () => T): T;
  /**
   * A commit survives a kill at once, and a power cut within a second. This waits for the disk now: call it between
   * recording a call and letting it change anything. Inside `batch`, it takes effect at the commit.
   */
  flush(): void;
  /** Paddock's own key material as text, for the redactor to learn. */
  ownSecrets(): string[];
  close(): void;
}
