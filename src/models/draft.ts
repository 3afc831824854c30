import { stopOf } from './stop-reasons.ts';
import { isRecord, type Json, type JsonObject, tryParse } from '../base/json.ts';
import type { Usage } from '../protocol/events.ts';
import type { ModelEvent, Reply, ToolCall } from './model-types.ts';

export interface DraftCall {
  readonly id: string;
  name: string;
  /** The arguments, as pieces of JSON text. */
  readonly pieces: string[];
}

const MAX_ARGUMENT_DEPTH = 100;

/** A reply while it arrives. Protocols write into it, and it tells the listener. */
export class Draft {
  text = '';
  reasoning = '';
  readonly calls: DraftCall[] = [];
  readonly sealed: Json[] = [];
  /** Set when the server says that the reply is over. Without it, the stream was cut. */
  stop: Reply['stop'] | undefined;
  /** A reason for the end that may mean a failure. */
  strangeStop: string | undefined;
  usage: Usage | undefined;
  /** The server has sent its last event. */
  ended = false;
  /** What the server reported in the middle of the stream. */
  error: unknown;
  /** The characters of calls so far, counted as they arrive. */
  callSize = 0;
  readonly #onEvent: (event: ModelEvent) => void;

  constructor(onEvent: (event: ModelEvent) => void) {
    this.#onEvent = onEvent;
  }

  get hasShownAnything(): boolean {
    return this.text !== '' || this.reasoning !== '' || this.calls.length > 0;
  }

  /** Grows with every part of the reply, and not with a ping. */
  get size(): number {
    return this.text.length + this.reasoning.length + this.callSize + this.sealed.length;
  }

  stopFor(reason: string): void {
    this.stop = stopOf(reason);
    if (!this.stop) this.strangeStop = reason;
  }

  add(type: 'text' | 'reasoning', text: string): void {
    if (!text) return;
    this[type] += text;
    this.#onEvent({ type, text });
  }

  startCall(id: string, name: string): DraftCall {
    const call = { id, name, pieces: [] };
    this.calls.push(call);
    this.callSize += id.length + name.length + 1;
    this.#onEvent({ type: 'call_start', name });
    return call;
  }

  addArguments(call: DraftCall | undefined, text: string): void {
    if (!call || !text) return;
    call.pieces.push(text);
    this.callSize += text.length;
  }

  /** The calls, under the server's ids, which may be empty or repeated. */
  finishedCalls(): ToolCall[] {
    return this.calls.map(({ id, name, pieces }, index) => {
      const wasCut = this.stop !== 'done' && index === this.calls.length - 1;
      return { id, name: name || 'unnamed', ...readArguments(pieces.join(''), wasCut) };
    });
  }
}

/** Arguments as JSON text, whether the server sent text or an object. */
export function argumentText(value: unknown): string {
  if (typeof value === 'string') return value;
  return value === undefined || value === null || !isShallow(value) ? '' : JSON.stringify(value);
}

export function readArguments(text: string, wasCut = false): Pick<ToolCall, 'input' | 'fault'> {
  if (!wasCut && /^\s*(null\s*)?$/.test(text)) return { input: {} };
  const parsed = tryParse(text);
  // Some servers encode the arguments twice.
  const input = typeof parsed === 'string' ? tryParse(parsed) : parsed;
  if (isRecord(input) && isShallow(input)) return { input: input as JsonObject };
  const fault = wasCut
    ? 'The call was cut off at the output limit and did not run. Do the work in smaller calls.'
    : 'The arguments were not one whole JSON object, so the call did not run. Send it again.';
  return { input: {}, fault };
}

// Deeper data would overflow the stack of whatever walks it later.
function isShallow(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depth < MAX_ARGUMENT_DEPTH && Object.values(value).every((inner) => isShallow(inner, depth + 1));
}
