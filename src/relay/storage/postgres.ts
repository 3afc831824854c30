import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import * as pg from 'pg';
import { PaddockError, messageOf, systemCode } from '../../base/errors.ts';
import type { Parameters } from '../../store/sqlite.ts';
import { SECOND } from '../limits.ts';
import { type Log, errorKind } from '../log.ts';
import { type Dialect, type RelayDatabase, Topics } from './database.ts';

const CHANNEL = 'paddock_relay';
const DEADLOCK = '40P01';
const RECONNECT_MS = 500;
const DIALECT: Dialect = {
  listed: (parameter) => `(SELECT json_array_elements_text(CAST(${parameter} AS json)))`,
  skipLocked: (table) => `FOR UPDATE OF ${table} SKIP LOCKED`,
  keepAlive: (table) => `FOR KEY SHARE OF ${table}`,
};

export async function openPostgres(url: string, log: Log): Promise<RelayDatabase> {
  const database = new Postgres(url, log);
  try {
    await database.listen();
    return database;
  } catch (cause) {
    await database.close();
    throw new PaddockError('database_failed', `could not connect to PostgreSQL: ${messageOf(cause)}`, {
      hint: 'check the address in --database, and that the server runs and the database exists',
      cause,
    });
  }
}

class Postgres implements RelayDatabase {
  readonly dialect = DIALECT;
  readonly topics = new Topics();
  readonly #name = randomUUID();
  readonly #settings: pg.ClientConfig;
  readonly #pool: pg.Pool;
  readonly #log: Log;
  #listener: pg.Client | undefined;
  #closed = false;

  constructor(connectionString: string, log: Log) {
    const types = new pg.TypeOverrides();
    types.setTypeParser(pg.types.builtins.INT8, Number);
    this.#settings = {
      connectionString,
      types,
      application_name: 'paddock relay',
      connectionTimeoutMillis: 10 * SECOND,
      query_timeout: 30 * SECOND,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10 * SECOND,
    };
    this.#log = log;
    this.#pool = new pg.Pool(this.#settings).on('error', (error) => this.#report(error));
  }

  async query<Row>(sql: string, parameters: Parameters = {}): Promise<Row[]> {
    const values: unknown[] = [];
    const text = sql.replace(/:(\w+)/g, (_, name: string) => `$${values.push(parameters[name])}`);
    for (;;) {
      try {
        return (await this.#pool.query(text, values)).rows as Row[];
      } catch (error) {
        // A revocation and a renewal can lock the same jobs in different orders. The loser was rolled back whole.
        if (systemCode(error) !== DEADLOCK) throw error;
      }
    }
  }

  async define(script: string): Promise<void> {
    await this.#pool.query(`SELECT pg_advisory_xact_lock(hashtext('${CHANNEL}')); ${script}`);
  }

  publish(topic: string): void {
    this.topics.wake(topic);
    this.#pool
      .query('SELECT pg_notify($1, $2)', [CHANNEL, `${this.#name} ${topic}`])
      .catch((error: unknown) => this.#report(error));
  }

  async listen(): Promise<void> {
    const client = new pg.Client(this.#settings).on('error', (error) => this.#report(error));
    this.#listener = client;
    client.on('notification', ({ payload = '' }) => {
      const [sender, topic] = payload.split(' ');
      if (topic && sender !== this.#name) this.topics.wake(topic);
    });
    await client.connect();
    await client.query(`LISTEN ${CHANNEL}`);
    client.once('end', () => void this.#listenAgain());
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled([this.#listener?.end(), this.#pool.end()]);
  }

  async #listenAgain(): Promise<void> {
    for (await pause(); !this.#closed; await pause()) {
      try {
        await this.listen();
        this.#log('database_back');
        // Any notice may have been missed meanwhile.
        return this.topics.wakeAll();
      } catch {
        await this.#listener?.end();
      }
    }
  }

  #report(error: unknown): void {
    this.#log('database_error', { error: errorKind(error) });
  }
}

function pause(): Promise<void> {
  return sleep(RECONNECT_MS, undefined, { ref: false });
}
