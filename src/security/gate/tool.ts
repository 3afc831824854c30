import type * as z from 'zod';
import { type JsonObject, isRecord } from '../../base/json.ts';
import type { CallLabel, CallRecord, CommandState, Image } from '../../protocol/calls.ts';
import type { Allowance } from '../sandbox/sandbox-types.ts';
import type { ToolContext } from './tool-context.ts';

/** A tool's text result is cut to this many bytes, or fewer for a model with a small window. */
export const MAX_RESULT_BYTES = 48_000;

/** What a call would do. The gate resolves these and decides; a tool never asks for its own permission. */
export type Effect =
  | { readonly kind: 'read'; readonly path: string }
  /** `text` is what the model wrote for that file; the gate checks it for credentials and placeholders. */
  | {
      readonly kind: 'write';
      readonly path: string;
      readonly text?: string;
      readonly entry?: boolean;
      readonly deletes?: boolean;
      /** The path that is moved here. */
      readonly from?: string;
    }
  | { readonly kind: 'run'; readonly command: string; readonly permissions?: Allowance }
  /** Text for a process that is already running. */
  | { readonly kind: 'input'; readonly text: string }
  | { readonly kind: 'connect'; readonly url: string }
  | { readonly kind: 'mcp'; readonly server: string; readonly tool: string; readonly changed?: boolean };

/** Text from outside that a result carries, which the gate scans for steering. */
export interface Passage {
  /** A path, an address or a command. */
  readonly source: string;
  readonly firstLine: number;
  readonly text: string;
}

/** The gate redacts and bounds all of this. A tool that pages or cuts text must redact it first. */
export interface ToolOutput extends Partial<Pick<CallRecord, 'code'>> {
  /** What was asked for, or a sentence on what was done. */
  readonly text: string;
  /** Paddock's own remarks, such as how to read on. */
  readonly notes?: readonly string[];
  readonly command?: CommandState;
  /** The structured result, as the tool's `output` describes it. */
  readonly data?: JsonObject;
  readonly images?: readonly Image[];
  /** For the screen: a unified diff of what changed. */
  readonly diff?: string;
  /** When absent, all of `text` is scanned. */
  readonly passages?: readonly Passage[];
}

export interface Tool<Input = unknown> {
  readonly name: string;
  /** Sent with every request, so each word must earn its place. */
  readonly description: string;
  /** For people: the verb of a call, as in `['Read', 'read']`. The tool's name, when absent. */
  readonly verbs?: readonly [present: string, past: string];
  /** What a call acts on, from those of its arguments that are text. It must take arguments that are wrong, too. */
  subject?(input: Readonly<Record<string, string | undefined>>): string | undefined;
  readonly kind?: CallLabel['kind'];
  /** How it is offered to a small model, with the only optional arguments that it sees. Not at all, when absent. */
  readonly brief?: { readonly description: string; readonly optional?: readonly string[] };
  /** How it is offered to an MCP client. */
  readonly mcp?: {
    readonly title: string;
    readonly description?: string;
    readonly destructiveHint?: boolean;
    readonly openWorldHint?: boolean;
  };
  readonly input: z.ZodType<Input>;
  /** The schema that the model sees, where it is not made from `input`. */
  readonly inputSchema?: JsonObject;
  readonly output?: z.ZodType;
  /** Changes nothing, so calls may run side by side. */
  readonly readOnly?: boolean;
  effects(input: Input): readonly Effect[];
  /** The exact diff that `execute` would apply. Called only when someone is asked; refuses as `execute` would. */
  preview?(input: Input, context: ToolContext): Promise<string>;
  /** Throws a `Refusal` for what the model can act on. */
  execute(input: Input, context: ToolContext): Promise<ToolOutput>;
}

export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

export type Labelled = Pick<Tool, 'name' | 'kind' | 'verbs' | 'subject'>;

/** `tool` is absent when the call names none that exists. */
export function labelOf(
  tool: Labelled | undefined,
  { name, input }: { readonly name: string; readonly input: unknown },
): CallLabel {
  const [verb, past] = tool?.verbs ?? [name, `called ${name}`];
  const texts = Object.entries(isRecord(input) ? input : {}).flatMap(([key, value]) =>
    typeof value === 'string' ? [[key, value] as const] : [],
  );
  const subject = tool?.subject?.(Object.fromEntries(texts)) ?? JSON.stringify(input ?? {});
  return { kind: tool?.kind ?? 'other', verb, past, subject };
}
