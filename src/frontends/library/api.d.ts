// Everything that `paddock-agent` exports. See docs/library.md.

/** Keys of the settings file. They take precedence over the environment and the user's settings, as flags do. */
export interface Settings {
  readonly provider?:
    | 'anthropic'
    | 'openai'
    | 'google'
    | 'deepseek'
    | 'mistral'
    | 'xai'
    | 'groq'
    | 'openrouter'
    | 'azure'
    | 'openai-compatible'
    | 'ollama'
    | 'local';
  readonly baseUrl?: string;
  readonly model?: string;
  readonly contextWindow?: number;
  readonly mode?: 'plan' | 'edit' | 'auto' | 'bypass';
  readonly sandbox?: 'full' | 'basic' | 'off';
  readonly allowHosts?: readonly string[];
  readonly allowRead?: readonly string[];
  readonly allowWrite?: readonly string[];
  readonly allowEnv?: readonly string[];
  /** `NAME=HOST` or `NAME`. */
  readonly allowSecrets?: readonly string[];
  readonly undo?: boolean;
  readonly rules?: {
    readonly allow?: readonly string[];
    readonly ask?: readonly string[];
    readonly deny?: readonly string[];
  };
}

export interface Options {
  /** The folder to work in. Default: the current one. */
  readonly workspace?: string;
  readonly settings?: Settings;
  /** What Paddock reads in place of `process.env`. Commands get only the variables that `allowEnv` names. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Interrupts the work, and ends every process that it started. */
  readonly signal?: AbortSignal;
}

export interface TurnOptions extends Options {
  /** The `chat` of an earlier `start` event, to go on with. */
  readonly resume?: string;
  /** When the model stops, this command runs. Unless it exits 0, the model gets its output and goes on. */
  readonly until?: string;
  readonly maxSteps?: number;
  readonly maxSeconds?: number;
  readonly tokenBudget?: number;
}

/** All text is redacted. Later releases may add types, so ignore those that you do not know. */
export type TurnEvent =
  | { readonly type: 'start'; readonly chat: string; readonly mode: string; readonly sandbox: string }
  /** The next piece of the reply. */
  | { readonly type: 'text'; readonly text: string }
  /** A request was retried, and the text of the reply in progress is void. */
  | { readonly type: 'discard' }
  | {
      readonly type: 'tool_call';
      readonly id: string;
      readonly name: string;
      readonly input: Readonly<Record<string, unknown>>;
    }
  | {
      readonly type: 'tool_result';
      readonly id: string;
      readonly ok: boolean;
      readonly output: string;
      /** The refusal's code, when not `ok`. */
      readonly code?: string;
    }
  | { readonly type: 'notice'; readonly kind: string; readonly message: string }
  | {
      readonly type: 'end';
      readonly reason: 'done' | 'limit' | 'stalled' | 'interrupted' | 'error';
      readonly usage: { readonly inputTokens: number; readonly outputTokens: number };
      readonly error?: { readonly code: string; readonly message: string; readonly hint?: string };
    };

/**
 * Runs one turn with nobody to ask, as `paddock run` does. It begins when the loop does, and `end` comes last.
 * Leaving the loop early interrupts it. What keeps it from beginning is thrown.
 */
export function runTurn(prompt: string, options?: TurnOptions): AsyncIterable<TurnEvent>;

export interface Task {
  readonly id: string;
  readonly state: 'queued' | 'working' | 'asking' | 'done' | 'failed' | 'stopped' | 'accepted' | 'discarded';
  readonly title: string;
  readonly workspace: string;
  /** Why it is not done, or else the model's last words. */
  readonly outcome?: string;
}

/** An open question of a task. */
export interface TaskQuestion {
  readonly id: string;
  readonly task: string;
  readonly tool: string;
  /** The exact command, diff, input or question. It is not redacted. */
  readonly subject: string;
  readonly reasons: readonly string[];
  /** What a yes gives the task. When empty, it allows this very call once. */
  readonly grants: readonly string[];
}

export type TaskOptions = Pick<Options, 'env' | 'signal'>;

/** As `paddock task` and `paddock inbox`. A task has a process of its own, which outlives yours. */
export const tasks: {
  start(prompt: string, options?: Omit<TurnOptions, 'resume' | 'signal'>): Promise<Task>;
  list(options?: TaskOptions): Promise<Task[]>;
  /** Until it is neither queued nor working. `signal` ends the waiting, not the task. */
  wait(id: string, options?: TaskOptions): Promise<Task>;
  /** What it has done, and then what it does, a step at a time. */
  follow(id: string, options?: TaskOptions): AsyncIterable<TurnEvent>;
  reply(id: string, text: string, options?: TaskOptions): Promise<Task>;
  stop(id: string, options?: TaskOptions): Promise<Task>;
  /** A unified diff, redacted. */
  diff(id: string, options?: TaskOptions): Promise<string>;
  /** Rejects with the code `conflict`, or `approval_required` for protected files, and then changes nothing. */
  accept(
    id: string,
    options?: TaskOptions & { readonly branch?: string; readonly allowProtected?: boolean },
  ): Promise<Task>;
  discard(id: string, options?: TaskOptions): Promise<Task>;
  questions(options?: TaskOptions): Promise<TaskQuestion[]>;
  /** Words grant nothing. */
  answer(
    question: string,
    answer: { readonly allow: boolean } | { readonly text: string },
    options?: TaskOptions,
  ): Promise<Task>;
};

export interface CommandOptions extends Options {
  /** The program's standard input. Default: nothing. */
  readonly input?: string | Uint8Array;
}

export interface CommandResult {
  /** `null` when a signal ended the program. */
  readonly exitCode: number | null;
  readonly signal: string | null;
  /** Read as UTF-8, and not redacted. */
  readonly stdout: string;
  readonly stderr: string;
  /** A stream went on past 16 MiB, and the rest was dropped. */
  readonly truncated: boolean;
  /** What Paddock has to say, such as that it refused a host. */
  readonly notices: readonly string[];
}

/** Runs a program in the sandbox, without a shell, as `paddock exec` does. It rejects if it may not, or cannot confine. */
export function runCommand(argv: readonly string[], options?: CommandOptions): Promise<CommandResult>;

/** Replaces each secret that Paddock recognises with `[[secret:KIND:ID]]`, as `paddock redact` does. */
export function redact(text: string): string;

/** A failure that Paddock foresees. */
export class PaddockError extends Error {
  private constructor();
  /** Stable, such as `usage`, `denied`, `approval_required` or `sandbox_unavailable`. */
  readonly code: string;
  /** The remedy. */
  readonly hint: string | undefined;
}
