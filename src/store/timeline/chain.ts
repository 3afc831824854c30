import { createHmac, hash as digestOf, timingSafeEqual } from 'node:crypto';
import { sha256 } from '../../base/hash.ts';
import type { Place } from '../cipher.ts';
import { columns } from '../columns.ts';
import type { Keyring } from '../keys/keyring.ts';
import type { Database } from '../sqlite.ts';

/** A position in the chain. The hash is in hex. */
export interface Link {
  readonly sequence: number;
  readonly hash: string;
}

/** The part of a record that stays plain. */
export type Envelope = {
  readonly sequence: number;
  /** Milliseconds since 1970. */
  readonly time: number;
  readonly kind: string;
  readonly via: string;
  readonly chat: string | null;
};

export type RecordRow = Envelope & { readonly body: Buffer; readonly hash: Buffer; readonly mac: Buffer };

export function chainStart(databaseId: string): Link {
  return { sequence: 0, hash: sha256(`paddock timeline 1 ${databaseId}`) };
}

/** `digest` is the SHA-256 of the sealed body, so the chain stays whole when the body's key is destroyed. */
export function recordHash(previous: string, { sequence, time, kind, via, chat }: Envelope, digest: string): Buffer {
  return digestOf('sha256', JSON.stringify([previous, sequence, time, kind, via, chat, digest]), 'buffer');
}

export function recordMac(keyring: Keyring, hash: Buffer): Buffer {
  return createHmac('sha256', keyring.lastingKey('records')).update(hash).digest().subarray(0, 16);
}

export function macIsValid(keyring: Keyring, { hash, mac }: RecordRow): boolean {
  const expected = recordMac(keyring, hash);
  return mac.length === expected.length && timingSafeEqual(mac, expected);
}

export function bodyPlace({ sequence, time, kind, via, chat }: Envelope): Place {
  return ['timeline', 'body', sequence, time, kind, via, chat];
}

/** Selects a `Link`. */
export const LINK = `${columns({ sequence: 'integer' })}, lower(hex(hash)) AS hash`;
const LAST_LINK = `SELECT ${LINK} FROM timeline ORDER BY sequence DESC LIMIT 1`;

export function lastLink(database: Database, databaseId: string): Link {
  return database.get<Link>(LAST_LINK) ?? chainStart(databaseId);
}

const PAGE_ROWS = 200;
const COLUMNS = columns({
  sequence: 'integer',
  time: 'integer',
  kind: 'text',
  via: 'text',
  chat: 'text',
  body: 'blob',
  hash: 'blob',
  mac: 'blob',
});

export interface RowRange {
  readonly after?: number;
  readonly before?: number;
  readonly chat?: string;
  readonly newestFirst?: boolean;
}

/** Reads a page at a time: memory stays flat, and no long read holds up the journal. */
export function* rowsOf(database: Database, range: RowRange = {}): Generator<RecordRow> {
  const { chat, newestFirst } = range;
  const bounds = { after: range.after ?? Number.MIN_SAFE_INTEGER, before: range.before ?? Number.MAX_SAFE_INTEGER };
  const sql = `SELECT ${COLUMNS} FROM timeline WHERE sequence > :after AND sequence < :before
    ${chat === undefined ? '' : 'AND chat = :chat'} ORDER BY sequence ${newestFirst ? 'DESC' : ''} LIMIT ${PAGE_ROWS}`;
  for (;;) {
    const rows = database.all<RecordRow>(sql, chat === undefined ? bounds : { ...bounds, chat });
    yield* rows;
    const last = rows[PAGE_ROWS - 1];
    if (!last) return;
    bounds[newestFirst ? 'before' : 'after'] = last.sequence;
  }
}
