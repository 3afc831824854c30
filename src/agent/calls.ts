import type { ToolCall } from '../models/model-types.ts';
import type { Emit } from '../protocol/events.ts';
import type { CallOptions, CallResult } from '../security/gate/gate-types.ts';
import type { Gate } from '../security/gate/index.ts';
import type { Dialogue } from './dialogue.ts';
import { INSTRUCTIONS_SHARE, foldersOf, readInstructions } from './instructions.ts';
import type { Attempt } from './stall.ts';

const MAX_SIDE_BY_SIDE = 8;
/** A failing command that took this long may be waiting for something. */
const WAITING_MS = 2000;

export interface CallSetting {
  readonly gate: Gate;
  readonly dialogue: Dialogue;
  readonly emit: Emit;
  readonly callOptions: CallOptions;
  /** Folders that were searched for instructions. */
  readonly searched: Set<string>;
}

/** Runs one reply's calls: neighbouring reads side by side, all else in order. Every call gets a result, in call order. */
export async function runCalls(calls: readonly ToolCall[], setting: CallSetting): Promise<Attempt[]> {
  const { gate, dialogue } = setting;
  const readOnly = new Set(gate.tools.filter((tool) => tool.readOnly).map(({ name }) => name));
  const maxBytes = dialogue.budget.resultBytes(calls.length);
  const attempts: Attempt[] = [];
  const touched: string[] = [];
  for (const batch of batches(calls, readOnly)) {
    const started = performance.now();
    const running = batch.map((call) => ({ call, result: start(call, maxBytes, setting) }));
    await Promise.allSettled(running.map(({ result }) => result));
    for (const { call, result: settled } of running) {
      const result = await settled;
      deliver(call, result, setting);
      touched.push(...result.touched);
      const waited = performance.now() - started > WAITING_MS && /\bsleep\b/.test(JSON.stringify(call.input));
      const mayBeWork =
        result.code === 'ok' && (result.data?.exit_code === 0 || result.data?.process_id !== undefined || waited);
      attempts.push({ action: JSON.stringify([call.name, call.input]), outcome: result.text, mayBeWork });
    }
  }
  addInstructions(touched, setting);
  return attempts;
}

function batches(calls: readonly ToolCall[], readOnly: ReadonlySet<string>): ToolCall[][] {
  const all: ToolCall[][] = [];
  for (const call of calls) {
    const last = all.at(-1);
    const joins = last && last.length < MAX_SIDE_BY_SIDE && [...last, call].every(({ name }) => readOnly.has(name));
    if (joins) last.push(call);
    else all.push([call]);
  }
  return all;
}

function start(call: ToolCall, maxBytes: number, { gate, emit, callOptions }: CallSetting): Promise<CallResult> {
  const { redactor } = gate.parts;
  const id = redactor.text(call.id);
  emit({ type: 'tool_call', id, name: redactor.text(call.name), input: redactor.value(call.input) });
  return gate.call(call, { ...callOptions, maxBytes, onProgress: (text) => emit({ type: 'tool_output', id, text }) });
}

function deliver(
  call: ToolCall,
  { code, text, images, diff }: CallResult,
  { gate, dialogue, emit }: CallSetting,
): void {
  const { redactor } = gate.parts;
  const id = redactor.text(call.id);
  const ok = code === 'ok';
  dialogue.conversation.add({
    kind: 'message',
    body: { role: 'tool', callId: id, name: redactor.text(call.name), ok, text, images, diff },
  });
  emit({ type: 'tool_result', id, ok, output: text, code: ok ? undefined : code, diff });
}

function addInstructions(touched: readonly string[], { gate, dialogue, searched }: CallSetting): void {
  const { conversation, budget } = dialogue;
  for (const folder of foldersOf(touched, gate.parts.settings.scope.workspace)) {
    if (searched.has(folder) || conversation.standing.instructions.has(folder)) continue;
    searched.add(folder);
    const text = readInstructions(folder, budget.bytes(INSTRUCTIONS_SHARE), gate.parts);
    if (text) conversation.add({ kind: 'note', body: { text, instructionsOf: folder } });
  }
}
