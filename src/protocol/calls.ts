import type { RefusalCode } from '../base/errors.ts';
import type { Redacted } from './redacted.ts';

export interface Image {
  readonly mediaType: string;
  readonly base64: string;
}

/** A call in a person's words. Its tool makes it, so no view needs to know the tools. */
export interface CallLabel {
  /** A `look` only reads, a `change` writes files, and a `run` has a command's output. */
  readonly kind: 'look' | 'change' | 'run' | 'other';
  /** Such as `Read`. */
  readonly verb: string;
  /** Such as `read`. */
  readonly past: string;
  /** What it acts on. */
  readonly subject: string;
}

/** How a command stood when its call returned. */
export interface CommandState {
  /** In words, such as `exit code 1` or `running as process 2`. */
  readonly status: string;
  readonly hasFailed: boolean;
  /** What the sandbox refused or put right. */
  readonly remarks: readonly string[];
}

/** What came of a call. It is stored as it is, and the model's text and every view are made from it. */
export interface CallRecord {
  readonly id: Redacted;
  readonly name: Redacted;
  readonly code: 'ok' | RefusalCode;
  /** The file's text, the command's output, or the reason for a refusal. */
  readonly output: Redacted;
  /** Paddock's own remarks, such as how to read on. */
  readonly notes?: Redacted<readonly string[]>;
  /** Says that `output` holds text that is aimed at the model. */
  readonly warning?: Redacted;
  readonly command?: Redacted<CommandState>;
  /** Set when the call started a command. */
  readonly confinement?: 'confined' | 'unconfined';
  /** For screens alone. */
  readonly diff?: Redacted;
  /** Of the whole diff, which `diff` may be only the start of. */
  readonly lines?: { readonly added: number; readonly removed: number };
  readonly images?: readonly Image[];
}

/** Something that a guard kept from happening. */
export interface Refused {
  readonly code: RefusalCode;
  /** The call or the connection, in a line. */
  readonly what: string;
}

/** The codes with which a guard says no. With the others, the call was wrong or it failed. */
export const GUARD_CODES: ReadonlySet<string> = new Set([
  'denied',
  'approval_required',
  'outside_workspace',
  'ignored_path',
  'placeholder',
  'sandbox_unavailable',
]);
