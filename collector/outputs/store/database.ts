import { randomBytes, randomInt } from 'node:crypto';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf, messageOf, UserError } from '../../model/errors.ts';
import { giveWay } from '../give-way.ts';
import { APPLICATION_ID, FORMAT_VERSION, SCHEMA } from './schema.ts';

const PAGE_BYTES = 16_384;
/** A writer comes back to few pages, and is quicker when they stay in the processor's cache. */
const CACHE_KIB = { reading: 8192, writing: 1024 };
const ROWS_AT_ONCE = 16;
export const LOCK_WAIT_MS = 3000;

const NOT_OURS = 'is not an a2a-debugger database, and was left as it is. Name another file with --db.';
const UNWRITABLE = 'cannot be written. Check the permissions of the file and its folder, or name another with --db.';
const FULL = 'cannot grow, because the disk is full. Free some space, or keep less.';

/** By system error, or by the start of SQLite's extended code. */
const EXPLANATIONS: Record<string, string> = {
  SQLITE_NOTADB: NOT_OURS,
  SQLITE_CORRUPT: 'is damaged, and was left as it is. Move it away, or name another file with --db.',
  SQLITE_BUSY: 'is locked by another program. End its transaction.',
  SQLITE_FULL: FULL,
  ENOSPC: FULL,
  EDQUOT: FULL,
  SQLITE_IOERR: 'met a disk error. Check the volume and its free space.',
  SQLITE_CANTOPEN: 'cannot be opened. Check that it is a file, and that you may write to its folder.',
  SQLITE_READONLY: UNWRITABLE,
  EACCES: UNWRITABLE,
  EROFS: UNWRITABLE,
};

/** Turns a failure of SQLite or the file system into a message with the cause and the fix. */
export function explainFailure(file: string, error: unknown): Error {
  if (error instanceof UserError) return error;
  const code = codeOf(error)?.split('_', 2).join('_') ?? '';
  const explanation =
    code === 'ENOENT' || code === 'ENOTDIR'
      ? `cannot be created, because the folder ${dirname(file)} does not exist. Create it, or name another with --db.`
      : (EXPLANATIONS[code] ?? `failed: ${messageOf(error)}`);
  return new UserError(`The database ${file} ${explanation}`, { cause: error });
}

/** A connection that prepares each statement once. */
export class Database {
  readonly file: string;
  readonly sqlite: Sqlite.Database;
  readonly #inode: number;
  readonly #statements = new Map<string, Sqlite.Statement>();

  private constructor(file: string, lockWaitMs: number) {
    this.file = file;
    // An absolute path is never one of SQLite's special names, such as ":memory:".
    this.sqlite = new Sqlite(resolve(file), { fileMustExist: true, timeout: lockWaitMs });
    this.#inode = statSync(file).ino;
  }

  static forReading(file: string): Database {
    const missing = `There is no capture in ${file}. Start a tap or import a file first, or name a database with --db.`;
    if (!existsSync(file)) throw new UserError(missing);
    return Database.#open(file, LOCK_WAIT_MS, (database) => {
      database.sqlite.pragma('query_only = ON');
      if (database.#isBlank()) throw new UserError(missing);
      database.sqlite.pragma(`cache_size = -${CACHE_KIB.reading}`);
    });
  }

  /** Creates the database when there is none. Its key for fingerprints is then `fingerprintKey`. */
  static forWriting(file: string, lockWaitMs = LOCK_WAIT_MS, fingerprintKey: Uint8Array = randomBytes(32)): Database {
    try {
      // SQLite gives its side files the mode of this one.
      writeFileSync(file, '', { flag: 'wx', mode: 0o600 });
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw explainFailure(file, error);
    }
    return Database.#open(file, lockWaitMs, (database) => {
      if (database.#isBlank()) database.#create(fingerprintKey);
      database.sqlite.pragma('synchronous = NORMAL');
      database.sqlite.pragma(`cache_size = -${CACHE_KIB.writing}`);
    });
  }

  /** Copies the write-ahead log into the database, as far as readers allow, on a connection of its own. */
  static checkpoint(file: string): void {
    Database.#open(file, 0, ({ sqlite }) => sqlite.pragma('wal_checkpoint(PASSIVE)')).close();
  }

  static #open(file: string, lockWaitMs: number, setUp: (database: Database) => void): Database {
    let database: Database | undefined;
    try {
      database = new Database(file, lockWaitMs);
      setUp(database);
      return database;
    } catch (error) {
      database?.close();
      throw explainFailure(file, error);
    }
  }

  /** Throws for a file that is neither blank nor of this format. */
  #isBlank(): boolean {
    const [application, version = 0, tables] =
      this.statement<number[]>(
        'SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version',
      )
        .raw()
        .get() ?? [];
    // SQLite takes a file of one byte for an empty one.
    if (application === 0 && version === 0 && tables === 0 && statSync(this.file).size !== 1) return true;
    if (application !== APPLICATION_ID) throw new UserError(`The file ${this.file} ${NOT_OURS}`);
    if (version > FORMAT_VERSION) {
      throw new UserError(
        `The database ${this.file} has format ${version}, and this a2a-debugger knows only up to ${FORMAT_VERSION}. ` +
          'It was left as it is. Upgrade a2a-debugger, or name another file with --db.',
      );
    }
    return false;
  }

  #create(fingerprintKey: Uint8Array): void {
    this.sqlite.pragma(`page_size = ${PAGE_BYTES}`);
    this.sqlite.pragma('journal_mode = WAL');
    this.transaction(() => {
      // Another writer may have been quicker.
      if (!this.#isBlank()) return;
      this.sqlite.exec(`${SCHEMA} PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT_VERSION};`);
      this.run('INSERT INTO store VALUES (?, ?, 0, 0)', randomInt(1, 2 ** 48), fingerprintKey);
    });
  }

  statement<Row = unknown>(sql: string): Sqlite.Statement<unknown[], Row> {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.sqlite.prepare(sql)));
    return statement as Sqlite.Statement<unknown[], Row>;
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...parameters: unknown[]): number {
    giveWay();
    return this.statement(sql).run(...parameters).changes;
  }

  /** Adds rows, several to a statement. `row` has the placeholders of one, and `values` all of theirs in a row. */
  insertAll(table: string, row: string, values: unknown[]): void {
    const width = row.split('?').length - 1;
    let done = 0;
    for (const rows of [ROWS_AT_ONCE, 1]) {
      const step = rows * width;
      if (done + step > values.length) continue;
      // A statement that can fail alone would keep a journal of its own.
      const statement = this.statement(`INSERT OR ROLLBACK INTO ${table} VALUES ${Array(rows).fill(row).join()}`);
      for (; done + step <= values.length; done += step) {
        giveWay();
        statement.run(...values.slice(done, done + step));
      }
    }
  }

  /** The first column of each row. */
  column<Value>(sql: string, ...parameters: unknown[]): Value[] {
    return this.statement<Value>(sql)
      .pluck()
      .all(...parameters);
  }

  /** The first column of the first row, or 0. */
  number(sql: string, ...parameters: unknown[]): number {
    return this.column<number | null>(sql, ...parameters)[0] ?? 0;
  }

  /** Runs `work` with the write lock held. */
  transaction<Result>(work: () => Result): Result {
    this.run('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.run('COMMIT');
      return result;
    } finally {
      if (this.sqlite.inTransaction) this.run('ROLLBACK');
    }
  }

  /** The highest id ever stored. */
  lastId(): number {
    return this.number('SELECT max(last_id, ifnull((SELECT max(id) FROM records), 0)) FROM store');
  }

  /** What copies of this database's records name as their origin. */
  id(): number {
    return this.number('SELECT id FROM store');
  }

  /** Whether the file was deleted or moved since it was opened. */
  replaced(): boolean {
    try {
      return statSync(this.file).ino !== this.#inode;
    } catch {
      return true;
    }
  }

  /** Runs `work` on one state of the database, whatever is written meanwhile. */
  snapshot<Result>(work: () => Result): Result {
    return this.sqlite.transaction(work)();
  }

  fingerprintKey(): Uint8Array {
    return this.column<Buffer>('SELECT fingerprint_key FROM store')[0] ?? new Uint8Array();
  }

  mark(name: string): number {
    return this.number('SELECT value FROM marks WHERE name = ?', name);
  }

  setMark(name: string, value: number): void {
    this.run('INSERT OR REPLACE INTO marks VALUES (?, ?)', name, value);
  }

  close(): void {
    this.sqlite.close();
  }
}
