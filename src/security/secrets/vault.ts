import { createHmac, randomBytes } from 'node:crypto';
import { detached } from './characters.ts';
import { formatPlaceholder, kindOf } from './placeholder.ts';
import type { PlaceholderRecord, RedactorOptions } from './redactor-types.ts';

/** The kind of a placeholder that stands for literal text which equals a live placeholder. */
export const LITERAL = 'literal';

const ID_LENGTH = 12;
/** Each entry weighs its length plus a fixed share, which bounds both their number and their size. */
const ENTRY_WEIGHT = 100;
const GENERATION_WEIGHT = 2_000_000;
const MOST_RECORDS_WITHOUT_FILE = 10_000;

interface Entry {
  readonly placeholder: string;
  readonly value: string;
  readonly files: string[];
}

export type Meaning = { readonly value: string; readonly foreign: boolean } | undefined;

/** A map that forgets what has not been set for two generations. */
class FadingMap {
  #recent = new Map<string, Entry>();
  #older = new Map<string, Entry>();
  #weight = 0;

  get(key: string): Entry | undefined {
    return this.#recent.get(key) ?? this.#older.get(key);
  }

  keep(key: string, entry: Entry, capacity: number): void {
    if (this.#recent.has(key)) return;
    if (this.#weight > capacity) {
      this.#older = this.#recent;
      this.#recent = new Map();
      this.#weight = 0;
    }
    this.#recent.set(key, entry);
    this.#weight += ENTRY_WEIGHT + entry.value.length;
  }
}

class Shelf {
  readonly byValue = new FadingMap();
  readonly byPlaceholder = new FadingMap();

  keep(entry: Entry, capacity: number): void {
    this.byValue.keep(entry.value, entry, capacity);
    this.byPlaceholder.keep(entry.placeholder, entry, capacity);
  }
}

/** Issues placeholders, and knows what each stands for and in which files it was seen. */
export class Vault {
  /** The value of each stand-in. */
  readonly standIns = new Map<string, string>();
  #key: Uint8Array | undefined;
  readonly #onRecord: RedactorOptions['onRecord'];
  // Apart, so that a flood of secrets in a command's output cannot push out those that a write must put back.
  readonly #fromFiles = new Shelf();
  readonly #others = new Shelf();
  /** Text in files that only looks like a placeholder. */
  readonly #literals = new FadingMap();
  readonly #taughtFiles = new Map<string, Set<string>>();
  #recordsWithoutFile = 0;

  constructor({ key, onRecord }: RedactorOptions) {
    this.#key = key;
    this.#onRecord = onRecord;
  }

  remember({ placeholder, value, file }: PlaceholderRecord): void {
    if (placeholder === value) this.#keepLiteral(placeholder, file);
    else this.#keep(this.#entryOf(placeholder) ?? { placeholder, value, files: [] }, file);
  }

  issue(seen: string, kind: string, file?: string): string {
    // In a file it stays what it is, or writing the file back would put the real value there.
    const value = file === undefined ? (this.standIns.get(seen) ?? seen) : seen;
    const existing = this.#fromFiles.byValue.get(value) ?? this.#others.byValue.get(value);
    const entry = existing ?? this.#create(detached(value), kind);
    const newInFile = this.#keep(entry, file);
    const record = { placeholder: entry.placeholder, value: entry.value };
    if (newInFile) this.#onRecord?.({ ...record, file });
    else if (!existing && this.#recordsWithoutFile++ < MOST_RECORDS_WITHOUT_FILE) this.#onRecord?.(record);
    return entry.placeholder;
  }

  noteLiteral(text: string, file: string): void {
    const placeholder = detached(text);
    if (this.#keepLiteral(placeholder, file)) this.#onRecord?.({ placeholder, value: placeholder, file });
  }

  /** A secret file's values belong there even when the model saw them only in a command's output. */
  noteTaught(file: string, values: readonly string[]): void {
    this.#taughtFiles.set(file, new Set([...(this.#taughtFiles.get(file) ?? []), ...values.map(detached)]));
  }

  isIssued(placeholder: string): boolean {
    return this.#entryOf(placeholder) !== undefined;
  }

  /** What a placeholder becomes when it is written to a file. */
  meaning(placeholder: string, file?: string): Meaning {
    const entry = this.#entryOf(placeholder);
    const literal = this.#literals.get(placeholder);
    const asItIs = { value: placeholder, foreign: false };
    if (!entry) return literal && asItIs;
    if (file === undefined) return { value: entry.value, foreign: true };
    const native = entry.files.includes(file) || this.#taughtFiles.get(file)?.has(entry.value) === true;
    if (!native && literal?.files.includes(file)) return asItIs;
    return { value: entry.value, foreign: !native && kindOf(placeholder) !== LITERAL };
  }

  #entryOf(placeholder: string): Entry | undefined {
    return this.#fromFiles.byPlaceholder.get(placeholder) ?? this.#others.byPlaceholder.get(placeholder);
  }

  #create(value: string, kind: string): Entry {
    this.#key ??= randomBytes(32);
    // UTF-16, since UTF-8 would give two lone surrogates the same bytes.
    const digest = createHmac('sha256', this.#key).update(value, 'utf16le').digest('hex');
    const short = formatPlaceholder(kind, digest.slice(0, ID_LENGTH));
    return { placeholder: this.isIssued(short) ? formatPlaceholder(kind, digest) : short, value, files: [] };
  }

  #keep(entry: Entry, file: string | undefined): boolean {
    if (file === undefined) this.#others.keep(entry, GENERATION_WEIGHT);
    else this.#fromFiles.keep(entry, 8 * GENERATION_WEIGHT);
    return addFile(entry, file);
  }

  #keepLiteral(placeholder: string, file: string | undefined): boolean {
    const entry = this.#literals.get(placeholder) ?? { placeholder, value: placeholder, files: [] };
    this.#literals.keep(placeholder, entry, GENERATION_WEIGHT);
    return addFile(entry, file);
  }
}

function addFile({ files }: Entry, file: string | undefined): boolean {
  if (file === undefined || files.includes(file)) return false;
  files.push(file);
  return true;
}
