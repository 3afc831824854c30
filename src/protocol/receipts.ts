// What a receipt says. All text in it is redacted.
import type { Spending } from './transcript.ts';
import type { Refused } from './calls.ts';
import type { EndReason, FileChange } from './events.ts';

export interface ReceiptFile {
  /** Relative to the workspace. */
  readonly name: string;
  readonly kind: FileChange['kind'];
  /** Of a file's content. Absent for a file that is deleted, is a link, holds a secret, or was not kept. */
  readonly sha256?: string;
  readonly link?: string;
  readonly holdsSecret?: boolean;
}

export interface Receipt {
  readonly of: { readonly kind: 'task' | 'turn' | 'chat'; readonly id: string; readonly chat: string };
  /** ISO 8601. */
  readonly startedAt: string;
  readonly endedAt: string;
  readonly ending: EndReason | 'unfinished';
  readonly prompts: readonly { readonly by: string; readonly text: string }[];
  readonly models: readonly string[];
  readonly sandboxes: readonly string[];
  readonly modes: readonly string[];
  readonly grants: readonly string[];
  /** `status` is such as `exit code 0`. */
  readonly commands: readonly { readonly command: string; readonly status: string }[];
  readonly hosts: readonly string[];
  readonly refused: readonly Refused[];
  readonly approvals: readonly {
    readonly by: string;
    readonly answer: string;
    readonly what: string;
    readonly why: string;
  }[];
  readonly flags: readonly string[];
  readonly secrets: readonly string[];
  readonly check?: { readonly command: string; readonly passedOnFinalFiles: boolean };
  readonly usage: Spending;
  /** Absent where no checkpoint of the turn is kept. */
  readonly files?: readonly ReceiptFile[];
  readonly timeline: { readonly isIntact: boolean; readonly sequence: number; readonly hash: string };
}

/** DSSE, around an in-toto statement. */
export interface Envelope {
  readonly payloadType: string;
  readonly payload: string;
  readonly signatures: readonly { readonly keyid?: string; readonly sig: string }[];
}
