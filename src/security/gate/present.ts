import { countLines } from '../../base/count-lines.ts';
import { Refusal } from '../../base/errors.ts';
import type { CallRecord } from '../../protocol/calls.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { clipRedacted, safe, storedAsRedacted } from '../secrets/compose.ts';
import type { Call, CallResult } from './gate-types.ts';
import { type Plan, commandOf } from './plan.ts';
import { MAX_RESULT_BYTES, type ToolOutput } from './tool.ts';

/** Redacts, scans and bounds what a call gave, and makes its record. */
export function present({ request, options, guards }: Call, outcome: ToolOutput | Refusal, plan?: Plan): CallResult {
  const { redactor, screening } = guards;
  // A refusal can carry outside text too, such as the lines near a failed match.
  const given: ToolOutput = outcome instanceof Refusal ? { code: outcome.code, text: outcome.message } : outcome;
  const { code = 'ok', notes, command, diff } = given;
  const output = redactor.text(given.text);
  const locations = [...(plan?.locations.values() ?? [])];
  const source = (plan && commandOf(plan)) ?? locations[0]?.shown ?? request.name;
  const isOwnWords = code === 'denied' || code === 'approval_required';
  const frame: CallRecord = {
    id: redactor.text(request.id),
    name: redactor.text(request.name),
    code,
    output: safe``,
    notes: notes?.length ? redactor.value(notes) : undefined,
    warning: isOwnWords ? undefined : screening.scan(given.passages ?? [{ source, firstLine: 1, text: output }]),
    command: command && redactor.value(command),
    confinement: plan && command && confinementOf(plan),
    diff: diff === undefined ? undefined : clipRedacted(redactor.text(diff), MAX_RESULT_BYTES, 'head'),
    lines: diff === undefined ? undefined : countLines(diff),
    images: given.images,
  };
  const room = Math.max(options.maxBytes - Buffer.byteLength(textOf(frame)) - 1, options.maxBytes >> 1);
  return {
    record: { ...frame, output: clipRedacted(output, room, 'ends') },
    data: given.data && redactor.value(given.data),
    touched: locations.filter(({ zone }) => zone === 'workspace').map(({ absolute }) => absolute),
  };
}

/** A record as a model reads it. A refusal starts with its code. */
export function textOf({ code, output, notes = storedAsRedacted([]), warning, command }: CallRecord): Redacted {
  const lines = [
    ...(code === 'ok' ? [warning, output] : [`${code}: ${output}`]),
    ...notes.map((note) => `[${note}]`),
    command && `[${command.status}]`,
    ...(command?.remarks ?? []).map((remark) => `[sandbox] ${remark}`),
    code === 'ok' ? undefined : warning,
  ].filter(Boolean);
  return storedAsRedacted(
    lines.reduce<string>(
      (text, line) => (text === '' || text.endsWith('\n') ? `${text}${line}` : `${text}\n${line}`),
      '',
    ),
  );
}

function confinementOf({ effects }: Plan): CallRecord['confinement'] {
  const run = effects.find((effect) => effect.kind === 'run');
  if (!run) return undefined;
  return run.confined && !effects.some(({ kind }) => kind === 'unconfine') ? 'confined' : 'unconfined';
}
