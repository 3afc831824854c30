// One face for `node:sqlite` and, on Node 20, libsql. It knows no schema.
import { createRequire } from 'node:module';
import { PaddockError, messageOf, systemCode } from '../base/errors.ts';
import { isRecord } from '../base/json.ts';
import { decodeRow } from './columns.ts';

/** Always by name (`:name`): libsql aborts the process when a Buffer is the only positional parameter. */
export type Parameters = Readonly<Record<string, string | number | Uint8Array | null>>;

interface Statement {
  run(parameters: Parameters): { changes: number | bigint };
  all(parameters: Parameters): Record<string, unknown>[];
  get(parameters: Parameters): Record<string, unknown> | undefined;
}

interface Connection {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

type Driver = new (file: string) => Connection;

export const DEFAULT_WAIT_MS = 30_000;
let driver: Driver | undefined;

function loadDriver(): Driver {
  // Node 22 calls the module experimental on standard error, where it would read as a message of ours.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  const builtIn = process.getBuiltinModule('node:sqlite') as { DatabaseSync: Driver } | undefined;
  process.emitWarning = emitWarning;
  return builtIn?.DatabaseSync ?? loadLibsql();
}

function loadLibsql(): Driver {
  // Its loader asks for a whole diagnostic report to learn which C library runs, and then finds out another way too.
  // The report takes longer than the rest of opening, and looks up the name of every open socket's peer.
  const report = process.report as { getReport: () => object };
  const { getReport } = report;
  report.getReport = () => ({});
  try {
    return createRequire(import.meta.url)('libsql') as Driver;
  } finally {
    report.getReport = getReport;
  }
}

/** Failures are `PaddockError`s: `database_busy`, `disk_full`, `database_damaged` or `database_failed`. */
export class Database {
  readonly file: string;
  readonly #connection: Connection;
  readonly #statements = new Map<string, Statement>();
  #depth = 0;
  #closed = false;
  /** Why the outermost transaction is given up. Nothing more may be written in its name. */
  #abortedBy: unknown;
  #afterCommit: [key: unknown, action: () => void][] = [];

  /** `waitMs` is how long to wait for another connection's lock. */
  constructor(file: string, waitMs = DEFAULT_WAIT_MS) {
    this.file = file;
    this.#connection = this.#attempt(() => new (driver ??= loadDriver())(file));
    this.exec(`PRAGMA busy_timeout = ${waitMs}`);
  }

  get inTransaction(): boolean {
    return this.#depth > 0;
  }

  /** Changes when another connection has committed. */
  version(): number | undefined {
    return this.get<{ data_version: number }>('PRAGMA data_version')?.data_version;
  }

  exec(sql: string): void {
    this.#attempt(() => this.#connection.exec(sql));
  }

  /** Gives the number of changed rows. */
  run(sql: string, parameters: Parameters = {}): number {
    return this.#attempt(() => Number(this.#prepared(sql).run(parameters).changes));
  }

  /** Blobs come as Buffers. */
  all<Row>(sql: string, parameters: Parameters = {}): Row[] {
    return this.#attempt(() => this.#prepared(sql).all(parameters)).map(decodeRow) as Row[];
  }

  get<Row>(sql: string, parameters: Parameters = {}): Row | undefined {
    const row = this.#attempt(() => this.#prepared(sql).get(parameters));
    return row && (decodeRow(row) as Row);
  }

  /** Holds the write lock from the start, so that what `work` reads stays true. It may nest. */
  transaction<T>(work: () => T): T {
    const nested = this.inTransaction;
    const actionsBefore = this.#afterCommit.length;
    this.run(nested ? 'SAVEPOINT nested' : 'BEGIN IMMEDIATE');
    if (!nested) this.#abortedBy = undefined;
    this.#depth++;
    let result: T;
    try {
      result = work();
      this.run(nested ? 'RELEASE nested' : 'COMMIT');
    } catch (error) {
      this.#afterCommit.length = actionsBefore;
      this.#rollBack(nested, error);
      throw explainFullDisk(error);
    } finally {
      this.#depth--;
    }
    if (!nested) for (const action of new Map(this.#afterCommit.splice(0)).values()) action();
    return result;
  }

  /** Spares an inner transaction its savepoint: if `work` fails, all of the outermost one does. */
  join(work: () => void): void {
    try {
      work();
    } catch (error) {
      throw (this.#abortedBy = explainFullDisk(error));
    }
  }

  /** Runs once the outermost transaction has committed. Of the actions that share a key, only the last runs. */
  afterCommit(key: unknown, action: () => void): void {
    this.#afterCommit.push([key, action]);
  }

  /** Writes a consistent, compact copy, while others go on writing. `file` must be missing or empty. */
  copyTo(file: string): void {
    this.exec(`VACUUM INTO '${file.replaceAll("'", "''")}'`);
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#statements.clear();
    this.#connection.close();
  }

  #rollBack(nested: boolean, cause: unknown): void {
    try {
      this.#connection.exec(nested ? 'ROLLBACK TO nested; RELEASE nested' : 'ROLLBACK');
    } catch {
      // After a full disk or an I/O error, SQLite has rolled back by itself.
      this.#abortedBy = cause;
    }
  }

  #prepared(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #attempt<T>(work: () => T): T {
    if (this.#closed) throw new PaddockError('database_closed', `the database ${this.file} is closed`);
    if (this.inTransaction && this.#abortedBy) throw this.#abortedBy;
    try {
      return work();
    } catch (error) {
      throw explain(error, this.file);
    }
  }
}

const RESULT = { busy: 5, corrupt: 11, full: 13, notADatabase: 26, sharedMemoryFull: 4874 } as const;

function explain(cause: unknown, file: string): PaddockError {
  const extended = isRecord(cause) ? Number(cause.errcode ?? cause.rawCode) : Number.NaN;
  switch (extended === RESULT.sharedMemoryFull ? RESULT.full : extended & 0xff) {
    case RESULT.busy:
      return new PaddockError('database_busy', `another process keeps ${file} locked`, {
        hint: 'let it finish, or end it, and try again',
        cause,
      });
    case RESULT.full:
      return diskFull(file, cause);
    case RESULT.corrupt:
    case RESULT.notADatabase:
      return damaged(file, messageOf(cause), cause);
    default:
      return new PaddockError('database_failed', `could not use ${file}: ${messageOf(cause)}`, {
        hint: 'check that its disk has space, and that you can read and write the file and its folder',
        cause,
      });
  }
}

function diskFull(what: string, cause: unknown): PaddockError {
  return new PaddockError('disk_full', `the disk is full, so ${what} could not be written`, {
    hint: 'free some space and try again; what was stored before is intact',
    cause,
  });
}

/** Keys, heads and locks are ordinary files, for which a full disk comes as a bare system error. */
export function explainFullDisk(error: unknown): unknown {
  return systemCode(error) === 'ENOSPC' ? diskFull('the store', error) : error;
}

export function damaged(what: string, reason: string, cause?: unknown): PaddockError {
  return new PaddockError('database_damaged', `${what} is damaged: ${reason}`, {
    hint: 'restore a backup, or move the database aside to start afresh; it has been left as it is',
    cause,
  });
}
