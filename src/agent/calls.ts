import { uptimeMs } from '../base/clock.ts';
import { joinRedacted } from '../security/secrets/compose.ts';
import { randomUUID } from 'node:crypto';
import type { ToolCall } from '../models/model-types.ts';
import type { CallRecord } from '../protocol/calls.ts';
import type { Emit } from '../protocol/events.ts';
import type { CallOptions, CallResult } from '../security/gate/gate-types.ts';
import type { Gate } from '../security/gate/gate.ts';
import { textOf } from '../security/gate/present.ts';
import type { OutputListener } from '../security/sandbox/job.ts';
import { processNewsIn } from './background.ts';
import type { Dialogue } from './dialogue.ts';
import { type SideCall, resultEvent } from './entries.ts';
import { INSTRUCTIONS_SHARE, foldersOf, instructionsIn } from './instructions.ts';
import type { Attempt } from './stall.ts';

const MAX_SIDE_BY_SIDE = 8;
/** A failing command that took this long may be waiting for something. */
const WAITING_MS = 2000;

export interface CallSetting {
  readonly gate: Gate;
  readonly dialogue: Dialogue;
  readonly emit: Emit;
  readonly callOptions: CallOptions;
  /** Gives a promise while a reader of the events is behind. */
  readonly backlog?: () => Promise<void> | undefined;
  readonly workspace: string;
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
    const started = uptimeMs();
    // One of several may wait long for the others.
    const terms = { maxBytes, isCommittedByCaller: batch.length === 1 };
    const running = batch.map((call) => ({ call, result: start(call, terms, setting) }));
    await Promise.allSettled(running.map(({ result }) => result));
    for (const { call, result: settled } of running) {
      const result = await settled;
      const { record } = result;
      dialogue.conversation.add({ kind: 'call', body: { ...record, process: processNewsIn(call, result, gate) } });
      setting.emit(resultEvent(record));
      touched.push(...result.touched);
      const waited = uptimeMs() - started > WAITING_MS && /\bsleep\b/.test(JSON.stringify(call.input));
      const mayBeWork =
        record.code === 'ok' && (result.data?.exit_code === 0 || result.data?.process_id !== undefined || waited);
      const { command } = call.input;
      attempts.push({
        action: JSON.stringify([call.name, call.input]),
        outcome: textOf(record),
        mayBeWork,
        wasRefused: record.code !== 'ok',
        changed: record.diff?.includes('@@') ? result.touched : undefined,
        ran:
          typeof command === 'string' && record.command && !result.data?.process_id
            ? { command, passed: !record.command.hasFailed }
            : undefined,
      });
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

/** Makes a call on the user's behalf, through the gate like any other, and shows the model its result. */
export async function runSideCall(
  purpose: SideCall['purpose'],
  request: Pick<ToolCall, 'name' | 'input'>,
  maxBytes: number,
  setting: CallSetting,
): Promise<CallRecord> {
  const { gate, dialogue, emit } = setting;
  const callOptions = { ...setting.callOptions, typedByUser: purpose === 'command' };
  const { record } = await start({ ...request, id: `user_${randomUUID()}` }, { maxBytes }, { ...setting, callOptions });
  dialogue.conversation.add({
    kind: 'side_call',
    body: { ...record, purpose, input: gate.redactor.value(request.input) },
  });
  emit(resultEvent(record));
  return record;
}

function start(
  call: ToolCall,
  terms: Pick<CallOptions, 'maxBytes' | 'isCommittedByCaller'>,
  { gate, emit, backlog, callOptions }: CallSetting,
): Promise<CallResult> {
  const { redactor } = gate;
  const id = redactor.text(call.id);
  emit({
    type: 'tool_call',
    id,
    name: redactor.text(call.name),
    input: redactor.value(call.input),
    label: gate.label(call),
  });
  const onProgress: OutputListener = (text) => {
    emit({ type: 'tool_output', id, text });
    return backlog?.();
  };
  return gate.call(call, { ...callOptions, ...terms, onProgress });
}

export function addInstructions(
  touched: readonly string[],
  { gate, dialogue, searched, workspace }: CallSetting,
): void {
  const { conversation, budget } = dialogue;
  // Those that the model has had may have changed since.
  for (const folder of [...conversation.standing.instructions.keys(), ...foldersOf(touched, workspace)]) {
    if (searched.has(folder)) continue;
    searched.add(folder);
    const known = conversation.standing.instructions.get(folder);
    const found = instructionsIn(folder, budget.bytes(INSTRUCTIONS_SHARE), gate).map(({ text }) => text);
    const gone = known && gate.redactor.text(`[Paddock: the instructions for files in ${folder}/ no longer hold.]`);
    const text = found.length > 0 ? joinRedacted(found, '\n\n') : gone;
    if (text && text !== known) conversation.add({ kind: 'note', body: { text, instructionsOf: folder } });
  }
}
