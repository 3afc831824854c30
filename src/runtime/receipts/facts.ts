import type { RefusalCode } from '../../base/errors.ts';
import { GUARD_CODES } from '../../protocol/calls.ts';
import { describeSecretUse } from '../../protocol/secret-use.ts';
import { isRecord } from '../../base/json.ts';
import { describeCall } from '../../tools/index.ts';
import { addUsage } from '../../agent/dialogue.ts';
import type { RecordedEvent, TimelineEvent, TimelineRecord } from '../../store/store-types.ts';
import type { Receipt } from '../../protocol/receipts.ts';
import { NO_USAGE } from '../../protocol/events.ts';

type Facts = Omit<Receipt, 'of' | 'files' | 'timeline'>;
type EventOf<Kind> = Extract<RecordedEvent, { kind: Kind }>;

/** What these records say, oldest first. Only the `main` chat's prompts and endings are the work's own. */
export function factsIn(records: readonly TimelineRecord[], main: string): Facts {
  const all = <Kind extends TimelineEvent['kind']>(
    kind: Kind,
  ): (EventOf<Kind> & { by: string; chat?: string; sequence: number })[] =>
    records.flatMap(({ event, name = '', chat, sequence }) =>
      event?.kind === kind ? { ...(event as EventOf<Kind>), by: name, chat, sequence } : [],
    );
  const unique = (values: readonly string[]): string[] => [...new Set(values)];
  const [prompts, calls, results] = [all('prompt'), all('call'), all('result')];
  const terms = prompts.flatMap(({ turn }) => turn ?? []);
  const ends = all('end').filter(({ chat }) => chat === main);
  const lastStart = prompts.findLast(({ chat, turn }) => chat === main && turn)?.sequence ?? 0;
  const end = ends.find(({ sequence }) => sequence > lastStart);
  const check = ends.findLast((each) => each.check)?.check;

  const commands = calls.flatMap(({ id, chat, sequence, tool, input }) => {
    // A model may use an id again, so a result belongs to the call before it.
    const result = results.find((each) => each.id === id && each.chat === chat && each.sequence > sequence);
    const command = tool === 'run_command' && isRecord(input) ? input.command : undefined;
    return typeof command === 'string'
      ? { command, status: result?.status ?? (result ? `not run to its end: ${result.code}` : 'no result') }
      : [];
  });
  const labelOf = (id: string, sequence: number): string => {
    const call = calls.findLast((each) => each.id === id && each.sequence < sequence);
    const label = call && describeCall({ name: call.tool, input: call.input });
    return label ? `${label.verb} ${label.subject}` : '';
  };
  // A turn that was killed has no end to list its refusals.
  const isInKilledTurn = (sequence: number): boolean =>
    records.find(
      (record) =>
        record.sequence > sequence &&
        record.chat === main &&
        (record.kind === 'end' || (record.event?.kind === 'prompt' && record.event.turn)),
    )?.kind !== 'end';
  const unlisted = results
    .filter(({ code, sequence }) => GUARD_CODES.has(code) && isInKilledTurn(sequence))
    .map(({ id, code, sequence }) => ({ code: code as RefusalCode, what: labelOf(id, sequence) }));
  const approvals = all('approval')
    .filter(({ answer }) => !['later', 'nobody to ask', 'reply'].includes(answer))
    .map(({ id, by, answer, reason, sequence }) => ({ by, answer, what: labelOf(id, sequence), why: reason }));
  const usage = ends.map((each) => each.usage ?? NO_USAGE).reduce(addUsage, NO_USAGE);
  return {
    startedAt: records[0]?.time ?? '',
    endedAt: records.findLast(({ kind }) => kind !== 'note')?.time ?? '',
    ending: end?.reason ?? 'unfinished',
    prompts: prompts.filter(({ chat }) => chat === main).map(({ by, text }) => ({ by, text })),
    models: unique(terms.map(({ model }) => model)),
    sandboxes: unique(terms.map(({ sandbox }) => sandbox)),
    modes: unique(terms.map(({ mode }) => mode)),
    grants: unique(terms.flatMap(({ grants }) => grants)),
    commands: [
      ...commands,
      ...all('hook').map(({ command, event, status }) => ({ command, status: `${status}, as a ${event} hook` })),
    ],
    hosts: unique(all('host').map(({ host }) => host)),
    refused: [...all('end').flatMap(({ refused }) => refused), ...unlisted],
    approvals: [...new Map(approvals.map((approval) => [JSON.stringify(approval), approval])).values()],
    flags: unique(all('flag').flatMap(({ flags }) => flags)),
    secrets: unique(all('secret').map(describeSecretUse)),
    check: check && { command: check.command, passedOnFinalFiles: end?.check?.passed === true },
    usage: { inputTokens: usage.inputTokens, outputTokens: usage.outputTokens, dollars: usage.dollars },
  };
}
