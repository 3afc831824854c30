/** Text aimed at the model was found here. While a flag stands, the gate is stricter. */
export interface Flag {
  readonly source: string;
  readonly line: number;
  readonly rule: string;
  readonly reason: string;
  readonly hash: string;
}

/** For the user alone. It holds what the model wrote unmasked, so that nothing can hide in it. */
export interface Question {
  readonly callId: string;
  readonly tool: string;
  readonly reasons: readonly string[];
  /** The exact command, diff, or other input. */
  readonly subject: { readonly kind: 'command' | 'diff' | 'input' | 'question'; readonly text: string };
  /** Answers that the model suggests for a `question` of its own. */
  readonly options?: readonly string[];
  readonly flags: readonly Flag[];
  /** The rules and grants that `chat` or `always` would remember. When empty, a yes holds once. */
  readonly saves: readonly string[];
  /** The same as permits, when they would answer the whole question for good. */
  readonly permits?: readonly Permit[];
  /** Whether a yes gives more than auto mode would: a host, a path, a protected file, or a way out of the sandbox. */
  readonly widens: boolean;
  /** How the owner could allow this beforehand, for when nobody is there to ask. */
  readonly remedy: string;
}

/** Who asked, and by which way in. */
export interface Actor {
  readonly via: 'run' | 'terminal' | 'web' | 'mcp' | 'relay' | 'cli' | 'library' | 'acp' | 'sandbox';
  readonly name: string;
}

export type Answer =
  | { readonly choice: 'once' | 'chat' | 'always'; readonly clearFlags?: boolean }
  | { readonly choice: 'no'; readonly message?: string }
  /** Words, which allow nothing. */
  | { readonly choice: 'reply'; readonly message: string };

/** A task's question has gone to the inbox. */
export interface Filed {
  readonly choice: 'later';
}

/**
 * Resolves to `undefined` when there is nobody to ask, and names who answered unless that is the caller. It should stop
 * asking when `signal` fires.
 */
export type Ask = (
  question: Question,
  signal: AbortSignal,
) => Promise<((Answer | Filed) & { readonly by?: Actor }) | undefined>;

export const askNobody: Ask = () => Promise.resolve(undefined);

export function describeFlag({ source, line, reason }: Flag): string {
  return `${source}:${line}: ${reason}`;
}

/** Permission that an answer can leave behind. `read` and `write` are paths that file tools may use, and commands may ask for. */
export interface Permit {
  readonly kind: 'rule' | 'host' | 'read' | 'write' | 'secret' | 'no-undo';
  readonly value: string;
}

export function describePermit({ kind, value }: Permit): string {
  return kind === 'rule' ? value : `${kind} ${value}`;
}
