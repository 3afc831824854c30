import type { Redacted } from '../../protocol/redacted.ts';

/** A secret's place in a text, in UTF-16 units. */
export interface SecretFinding {
  readonly start: number;
  readonly end: number;
  readonly kind: string;
}

/** One placeholder in a view, and the range of the original that it stands for. */
export interface HiddenRange extends SecretFinding {
  readonly viewStart: number;
  readonly viewEnd: number;
}

/** A file as the model may see it. It has the same lines as the original: no placeholder spans a line break. */
export interface FileView {
  readonly text: Redacted;
  readonly hidden: readonly HiddenRange[];
}

/** Redacts text that arrives in pieces, in flat memory. It holds back only what could be the start of a secret. */
export interface RedactingStream {
  push(piece: string): Redacted;
  end(): Redacted;
}

/** What text that the model wrote refers to, when it is bound for one file. */
export interface PlaceholderUse {
  /** Stand for a value that was never seen in that file. */
  readonly foreign: readonly string[];
  /** Stand for nothing, and were never seen as literal text either. */
  readonly unknown: readonly string[];
}

/** What a chat stores so that its placeholders outlive a resume. */
export interface PlaceholderRecord {
  readonly placeholder: string;
  readonly value: string;
  /** The absolute path of a file that held the value. */
  readonly file?: string;
}

export interface SecretSettings {
  readonly emailAddresses?: boolean;
  readonly phoneNumbers?: boolean;
  readonly patterns?: readonly { readonly kind: string; readonly pattern: string }[];
  readonly exempt?: readonly string[];
}

export interface RedactorOptions {
  /** Keys the placeholders' ids. Random when absent. */
  readonly key?: Uint8Array;
  /** A keyed hash that outlasts the chat, in hex. Its key is random when absent. */
  readonly fingerprint?: (text: string) => string;
  readonly settings?: SecretSettings;
  readonly remembered?: Iterable<PlaceholderRecord>;
  /** Called once for each record that `remembered` should hold next time. */
  readonly onRecord?: (record: PlaceholderRecord) => void;
}

export interface Redactor {
  /** Idempotent: placeholders pass through. */
  text(text: string): Redacted;
  /** A copy of JSON-like data with every string redacted, keys included. */
  value<T>(value: T): Redacted<T>;
  /** The whole of a file, named by its absolute path. Its values may later be written back there. */
  view(text: string, file: string): FileView;
  /** With `file`, as `view`, for a file too large to hold. */
  stream(file?: string): RedactingStream;
  /** Reports without hiding or remembering. */
  find(text: string, file?: string): SecretFinding[];

  /** What is shown for the SHA-256 of a file that may hold a secret. It changes with that hash, and confirms no guess. */
  disguiseHash(sha256: string, file: string): string;

  /** Without `file`, every placeholder that stands for a value is foreign. */
  placeholdersIn(text: string, file?: string): PlaceholderUse;
  /** Puts real values back. Throws the refusal `placeholder` for an unknown one; the gate asks about foreign ones. */
  restore(text: string, file: string): string;

  learn(value: string, kind: string): void;
  /** In a command's output, a stand-in gets the placeholder of its value. */
  learnStandIn(standIn: string, value: string, kind: string): void;
  learnEnvironment(environment: Readonly<Record<string, string | undefined>>): void;
  /** Learns the values in these secret files (absolute paths). Cheap for files that have not changed. */
  learnFiles(files: readonly string[]): void;
}
