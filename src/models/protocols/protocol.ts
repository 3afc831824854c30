import type { Quirks } from '../quirks.ts';
import type { Guidance } from '../guided.ts';
import { sha256 } from '../../base/hash.ts';
import type { JsonObject } from '../../base/json.ts';
import type { ModelSettings } from '../../config/model-settings.ts';
import type { Image } from '../../protocol/calls.ts';
import type { Draft } from '../draft.ts';
import { objectsIn } from '../loose-json.ts';
import type { Message, ModelRequest, ToolCall, ToolDefinition } from '../model-types.ts';
import { portableSchema } from '../tool-schema.ts';

export type AssistantMessage = Extract<Message, { role: 'assistant' }>;

export interface Wishes {
  readonly model: string;
  readonly reasoning: ModelSettings['reasoning'];
  readonly contextWindow: number;
  readonly quirks: Quirks;
  /** Makes the server hold the reply to a schema. */
  readonly guidance?: Guidance;
}

/** One vendor's wire format. The reasoning in the messages that it gets is always this model's own. */
export interface Protocol {
  readonly path: string;
  readonly framing: 'events' | 'lines';
  /** Fields of the body that a request can do without, should the server refuse them. */
  readonly optional: readonly string[];
  headers(key: string | undefined): Record<string, string>;
  encode(request: ModelRequest, wishes: Wishes): JsonObject;
  decoder(draft: Draft): Decoder;
}

export interface Decoder {
  event(event: JsonObject): void;
  end?(): void;
}

/** Marks, among a reply's sealed blocks, where its text and each of its calls stood. */
export const SLOT = { text: 'paddock.text', call: 'paddock.call' } as const;

interface Builders {
  text(text: string, slot: JsonObject): JsonObject;
  call(call: ToolCall): JsonObject;
}

/** A reply's parts in the order in which they came. Vendors check that sealed reasoning has kept its place. */
export function inOriginalOrder(message: AssistantMessage, build: Builders): JsonObject[] {
  const blocks = objectsIn(message.sealed?.blocks);
  const textSlot = blocks.findLast(({ type }) => type === SLOT.text);
  const text = message.text.trim() ? [build.text(message.text, textSlot ?? {})] : [];
  const calls = message.calls.map(build.call);
  const parts = blocks.flatMap((block) => {
    if (block.type === SLOT.text) return text.splice(0);
    return block.type === SLOT.call ? calls.splice(0, 1) : [block];
  });
  parts.push(...text, ...calls);
  // Reasoning that led to nothing is refused.
  return parts.slice(0, parts.findLastIndex((part) => !blocks.includes(part)) + 1);
}

export const CACHE_MARK = { cache_control: { type: 'ephemeral' } };

export function bearer(key: string | undefined): Record<string, string> {
  return key ? { authorization: `Bearer ${key}` } : {};
}

export function dataUrl({ mediaType, base64 }: Image): string {
  return `data:${mediaType};base64,${base64}`;
}

/** An id or name that another provider made, or a model made up, in a form that the strict vendors take. */
export function portable(word: string): string {
  return /^[\w-]{1,64}$/.test(word) ? word : `x${sha256(word).slice(0, 23)}`;
}

const functionTools = new WeakMap<ToolDefinition, JsonObject>();

export function functionTool(tool: ToolDefinition): JsonObject {
  const { name, description, parameters } = tool;
  const made = functionTools.get(tool) ?? {
    type: 'function',
    function: { name, description, parameters: portableSchema(parameters) },
  };
  functionTools.set(tool, made);
  return made;
}
