import { createSecretKey, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { PaddockError, UsageError, systemCode } from '../base/errors.ts';
import type { Actor } from '../protocol/questions.ts';
import { type Cipher, type Place, cipherOf, openJson, sealJson } from './cipher.ts';
import { columns } from './columns.ts';
import type { Core } from './core.ts';
import { tryLock } from './file-lock.ts';
import { isoTime } from './iso-time.ts';
import { noteErasure } from './keys/erasure.ts';
import { subkey } from './keys/keyring.ts';
import { localActor } from './local-actor.ts';
import { damaged } from './sqlite.ts';
import type { ChatDetails, ChatEntry, ChatFilter, ChatSummary, ChatWriter, Chats } from './store-types.ts';

interface ChatRow {
  readonly id: string;
  readonly created: number;
  readonly updated: number;
  readonly length: number;
  readonly details: Buffer;
}

const CHAT = columns({ id: 'text', created: 'integer', updated: 'integer', length: 'integer', details: 'blob' });
const ENTRY = columns({ kind: 'text', body: 'blob' });
const LENGTH = `SELECT ${columns({ length: 'integer' })} FROM chats WHERE id = :id`;
const PAGE_ENTRIES = 200;
const detailsPlace = (id: string): Place => ['chats', 'details', id];
const entryPlace = (id: string, position: number, kind: string): Place => ['entries', 'body', id, position, kind];

export class StoredChats implements Chats {
  readonly #core: Core;
  readonly #releases = new Set<() => void>();

  constructor(core: Core) {
    this.#core = core;
  }

  create(details: ChatDetails): ChatWriter {
    const { workspace, owner } = details;
    const { database, keyring, chatKeys } = this.#core;
    const id = randomBytes(8).toString('hex');
    this.#core.write(() => {
      database.run('INSERT INTO chats VALUES (:id, :workspace, :owner, :now, :now, 0, :details)', {
        id,
        workspace: keyring.tag('workspace', workspace),
        owner: owner === undefined ? null : keyring.tag('owner', owner),
        now: Date.now(),
        details: sealJson(cipherOf(chatKeys.create(id)), details, detailsPlace(id)),
      });
    });
    return this.open(id);
  }

  open(prefix: string): ChatWriter {
    return this.#core.database.transaction(() => {
      const { id } = this.#require(prefix);
      const key = this.#keyOf(id);
      const cipher = cipherOf(createSecretKey(key));
      const release = this.#lock(id);
      const write = (change: () => void): void => {
        if (!this.#releases.has(release)) throw new PaddockError('chat_released', `chat ${id} is no longer held`);
        this.#core.writeAsPart(change);
      };
      return {
        id,
        placeholderKey: subkey(key, 'placeholders'),
        append: (entry) => write(() => this.#append(id, cipher, entry)),
        update: (details) => write(() => this.#update(id, cipher, details)),
        release,
      };
    });
  }

  get(prefix: string): ChatSummary | undefined {
    const row = this.#find(prefix);
    return row && this.#summarise(row);
  }

  list({ workspace, owner, updatedBefore, limit = -1 }: ChatFilter = {}): ChatSummary[] {
    const { database, keyring } = this.#core;
    const conditions = ['updated < :before'];
    const parameters: Record<string, string | number> = { limit, before: updatedBefore ?? Number.MAX_SAFE_INTEGER };
    for (const [name, value] of Object.entries({ workspace, owner })) {
      if (value === undefined) continue;
      conditions.push(`${name}_tag = :${name}`);
      parameters[name] = keyring.tag(name, value);
    }
    const sql = `SELECT ${CHAT} FROM chats WHERE ${conditions.join(' AND ')} ORDER BY updated DESC, rowid DESC LIMIT :limit`;
    const rows = database.all<ChatRow>(sql, parameters);
    if (workspace === undefined && owner === undefined) {
      return rows.flatMap((row) => this.#summariseEvenDamaged(row) ?? []);
    }
    const chats = rows.flatMap((row) => this.#summarise(row) ?? []);
    // The tags are only an index, which anyone with the file could change. The sealed details decide.
    return chats.filter(
      (chat) => (workspace ?? chat.workspace) === chat.workspace && (owner ?? chat.owner) === chat.owner,
    );
  }

  *entries(prefix: string, from = 0): Generator<ChatEntry> {
    const { id, length } = this.#require(prefix);
    const cipher = cipherOf(this.#keyOf(id));
    const beyondEnd = 'SELECT 1 FROM chats JOIN entries ON chat = id AND position >= length WHERE id = :id';
    if (this.#core.database.get(beyondEnd, { id })) throw damaged(`chat ${id}`, 'it has entries beyond its end');
    const sql = `SELECT ${ENTRY} FROM entries WHERE chat = :id AND position >= :position AND position < :length
      ORDER BY position LIMIT ${PAGE_ENTRIES}`;
    for (let position = from; position < length;) {
      const rows = this.#core.database.all<{ kind: string; body: Buffer }>(sql, { id, position, length });
      if (rows.length === 0) {
        throw this.#find(id) ? damaged(`chat ${id}`, 'its last entries are missing') : notFound(id);
      }
      for (const { kind, body } of rows) yield { kind, body: openJson(cipher, body, entryPlace(id, position++, kind)) };
    }
  }

  delete(prefix: string, actor: Actor = localActor()): string {
    const { database, chatKeys, timeline } = this.#core;
    return this.#core.write(() => {
      const { id } = this.#require(prefix);
      // Nobody can take the lock again before this transaction ends.
      this.#lock(id)();
      chatKeys.destroy(id);
      timeline.forget();
      database.run('DELETE FROM entries WHERE chat = :id', { id });
      database.run('DELETE FROM chats WHERE id = :id', { id });
      timeline.append(actor, { kind: 'note', text: `deleted chat ${id}` });
      noteErasure(database, id);
      this.#core.eraseAfterCommit();
      return id;
    });
  }

  releaseAll(): void {
    for (const release of this.#releases) release();
  }

  #append(id: string, cipher: Cipher, { kind, body }: ChatEntry): void {
    const { database } = this.#core;
    const position = database.get<{ length: number }>(LENGTH, { id })?.length;
    if (position === undefined) throw notFound(id);
    const sealed = sealJson(cipher, body, entryPlace(id, position, kind));
    database.run('INSERT INTO entries VALUES (:id, :position, :kind, :sealed)', { id, position, kind, sealed });
    database.run('UPDATE chats SET length = length + 1, updated = :now WHERE id = :id', { id, now: Date.now() });
  }

  #update(id: string, cipher: Cipher, changed: Partial<ChatDetails>): void {
    const current = openJson<ChatDetails>(cipher, this.#require(id).details, detailsPlace(id));
    const details = sealJson(cipher, { ...current, ...changed }, detailsPlace(id));
    this.#core.database.run('UPDATE chats SET details = :details WHERE id = :id', { id, details });
  }

  /** Lock files are made and removed only under the database's write lock, so two never stand for one chat. */
  #lock(id: string): () => void {
    const { database } = this.#core;
    const file = path.join(path.dirname(database.file), 'locks', `chat-${encodeURIComponent(id)}`);
    const unlock = tryLock(file, 'exclusive');
    if (!unlock) {
      throw new PaddockError('chat_busy', `chat ${id} is open in another Paddock session`, {
        hint: 'finish or end that session, or start a new chat',
      });
    }
    const release = (): void => {
      if (!this.#releases.delete(release)) return;
      database.transaction(() => {
        unlock();
        fs.rmSync(file, { force: true });
      });
    };
    this.#releases.add(release);
    return release;
  }

  #find(prefix: string): ChatRow | undefined {
    if (prefix === '') return undefined;
    const sql = `SELECT ${CHAT} FROM chats WHERE id >= :prefix AND id < :prefix || '~' LIMIT 2`;
    const [row, other] = this.#core.database.all<ChatRow>(sql, { prefix });
    if (other) throw new UsageError(`several chats begin with ${prefix}`, 'give more of the id');
    return row;
  }

  #require(prefix: string): ChatRow {
    const row = this.#find(prefix);
    if (!row) throw notFound(prefix);
    return row;
  }

  #keyOf(id: string): Buffer {
    const key = this.#core.chatKeys.get(id);
    if (!key) throw notFound(id);
    return key;
  }

  /** Gives nothing for a chat that another process has just deleted. */
  #summarise(row: ChatRow): ChatSummary | undefined {
    const key = this.#core.chatKeys.get(row.id);
    return key && summaryOf(row, openJson<ChatDetails>(cipherOf(key), row.details, detailsPlace(row.id)));
  }

  /** One damaged chat must not hide the others, nor its own id, which is needed to delete it. */
  #summariseEvenDamaged(row: ChatRow): ChatSummary | undefined {
    try {
      return this.#summarise(row);
    } catch (error) {
      if (systemCode(error) !== 'database_damaged') throw error;
      return summaryOf(row, { workspace: '', title: '(damaged)' });
    }
  }
}

function summaryOf(
  { id, created, updated }: ChatRow,
  { workspace, title = '', owner, ...rest }: ChatDetails,
): ChatSummary {
  return { id, workspace, title, owner, createdAt: isoTime(created), updatedAt: isoTime(updated), ...rest };
}

export function notFound(id: string): PaddockError {
  return new PaddockError('chat_not_found', `there is no chat ${id}`, { hint: '`paddock chats` lists them' });
}
