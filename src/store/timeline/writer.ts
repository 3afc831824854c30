import { createSecretKey } from 'node:crypto';
import { PaddockError } from '../../base/errors.ts';
import { sha256 } from '../../base/hash.ts';
import type { Actor } from '../../protocol/questions.ts';
import { type Cipher, cipherOf, sealJson } from '../cipher.ts';
import type { ChatKeys } from '../keys/chat-keys.ts';
import type { Keyring } from '../keys/keyring.ts';
import type { Database } from '../sqlite.ts';
import type { RecordedEvent } from '../store-types.ts';
import { type Link, bodyPlace, lastLink, recordHash, recordMac } from './chain.ts';
import { type Head, HeadFile, compareWithHead, signHead } from './head.ts';

const PADDOCK: Actor = { via: 'cli', name: 'paddock' };

/** One signature serves all the commits of this time. */
const SIGN_AFTER_MS = 50;

interface Source {
  readonly actor: Actor;
  readonly chat: string | null;
  readonly cipher: Cipher;
}

export class TimelineWriter {
  readonly head: HeadFile;
  readonly #database: Database;
  readonly #keyring: Keyring;
  readonly #chatKeys: ChatKeys;
  /** The last record that this process committed, until it is on the disk. */
  #unflushed: Link | undefined;
  /** The same, until the head covers it. */
  #unsigned: Link | undefined;
  /** The last record that this process wrote, and the head that the timeline agreed with then. */
  #end: { readonly link: Link; readonly head: Head | undefined } | undefined;
  #lastChat: { readonly chat: string; readonly cipher: Cipher } | undefined;

  #signing: NodeJS.Timeout | undefined;

  constructor(database: Database, keyring: Keyring, chatKeys: ChatKeys) {
    this.#database = database;
    this.#keyring = keyring;
    this.#chatKeys = chatKeys;
    this.head = new HeadFile(keyring);
  }

  /** Call it inside `Core.write`. */
  append(actor: Actor, events: RecordedEvent | readonly RecordedEvent[], chat?: string): void {
    // If signing failed with nobody to tell, it must succeed before anything more is recorded.
    if (!this.#signing) this.sign();
    let last = this.#end?.link ?? lastLink(this.#database, this.#keyring.databaseId);
    // Records that went before the head covered them must be missed as well.
    if (last.sequence < (this.#unsigned?.sequence ?? 0)) this.sign();
    const head = this.head.read();
    const discrepancy = head && head === this.#end?.head ? undefined : compareWithHead(this.#database, last, head);
    if (discrepancy) {
      // The next head will replace the evidence, so the evidence first goes into the chain for good.
      const sequence = Math.max(last.sequence, head?.sequence ?? 0) + 1;
      last = this.#insert(last, sequence, discrepancy, { actor: PADDOCK, chat: null, cipher: this.#keyring });
    }
    const source = { actor, chat: chat ?? null, cipher: this.#cipherFor(chat ?? null) };
    for (const event of [events].flat()) last = this.#insert(last, last.sequence + 1, event, source);
    this.#end = { link: last, head };
    this.#database.afterCommit(this, () => this.#committed(last, head === undefined));
  }

  /** Makes the next `append` read the database again, after a rollback, another process's write, or a chat's deletion. */
  forget(): void {
    this.#end = undefined;
    this.#lastChat = undefined;
  }

  /** Says that the commits so far have reached the disk. A change may follow, so the head covers them at once. */
  markFlushed(): void {
    if (this.#unflushed) this.#advanceHead(this.#unflushed, this.#unflushed.sequence);
    this.#unsigned = undefined;
    this.#unflushed = undefined;
  }

  /** Brings the head up to date at once. */
  sign(): void {
    if (this.#unsigned) this.#advanceHead(this.#unsigned, 0);
    this.#unsigned = undefined;
  }

  close(): void {
    clearTimeout(this.#signing);
    this.head.close();
  }

  #committed(link: Link, headWasLost: boolean): void {
    this.#unflushed = link;
    // Only a timeline that now holds the alarm may get a new head.
    if (headWasLost) {
      this.#database.transaction(() => this.head.read() ?? this.head.write(signHead(this.#keyring, link, 0)));
    }

    this.#unsigned = link;
    this.#signing ??= setTimeout(() => {
      this.#signing = undefined;
      try {
        this.sign();
      } catch {
        // The next `append` tries again, and reports it.
      }
    }, SIGN_AFTER_MS);
  }

  #insert(previous: Link, sequence: number, event: RecordedEvent, { actor, chat, cipher }: Source): Link {
    const envelope = { sequence, time: Date.now(), kind: event.kind, via: actor.via, chat };
    const body = sealJson(cipher, { name: actor.name, event }, bodyPlace(envelope));
    const hash = recordHash(previous.hash, envelope, sha256(body));
    const row = { ...envelope, body, hash, mac: recordMac(this.#keyring, hash) };
    this.#database.run('INSERT INTO timeline VALUES (:sequence, :time, :kind, :via, :chat, :body, :hash, :mac)', row);
    return { sequence, hash: hash.toString('hex') };
  }

  #cipherFor(chat: string | null): Cipher {
    if (chat === null) return this.#keyring;
    if (this.#lastChat?.chat === chat) return this.#lastChat.cipher;
    const key = this.#chatKeys.get(chat);
    if (!key) throw new PaddockError('chat_not_found', `chat ${chat} has been deleted`);
    this.#lastChat = { chat, cipher: cipherOf(createSecretKey(key)) };
    return this.#lastChat.cipher;
  }

  /** It takes the lock again, since a slower process must never put the head back. */
  #advanceHead(link: Link, flushed: number): void {
    this.#database.transaction(() => {
      const current = this.head.read();
      if (!current || (link.sequence <= current.sequence && flushed <= current.flushed)) return;
      const end = link.sequence > current.sequence ? link : current;
      this.head.write(signHead(this.#keyring, end, Math.max(flushed, current.flushed)));
    });
  }
}
