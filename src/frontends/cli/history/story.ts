import { describeSecretUse } from '../../../protocol/secret-use.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { counted, shorten } from '../../../base/wording.ts';
import type { CallLabel } from '../../../protocol/calls.ts';
import { describeCall } from '../../../runtime/history.ts';
import type { RecordedEvent, TimelineRecord } from '../../../store/store-types.ts';
import { describeEnding } from '../../views/describe.ts';

/** A record, with those that later told what became of it. */
interface Episode {
  readonly record: TimelineRecord;
  readonly sequels: TimelineRecord[];
}

const VERDICTS = { allow: 'allowed', ask: 'needed approval', deny: 'denied' } as const;
const ANSWERS = new Map([
  ['once', 'allowed it once'],
  ['chat', 'allowed it for this chat'],
  ['always', 'allowed it for good'],
  ['no', 'refused'],
  ['reply', 'answered in words'],
]);

/** Tells records, oldest first. A heading starts each stretch of one day, asker and chat. A selection may lack results. */
export function* tellStory(records: readonly TimelineRecord[], isSelection: boolean): Generator<string> {
  let heading: string | undefined;
  for (const episode of episodesOf(records)) {
    const { time, name, via, chat } = episode.record;
    const [day, clock] = localTime(time).split(' ');
    const next = oneLine(`${day}  ${name ?? 'someone'} via ${via}${chat ? `, chat ${chat}` : ''}`);
    if (next !== heading) yield heading === undefined ? next : `\n${next}`;
    heading = next;
    const [first = '', ...rest] = tell(episode, isSelection);
    yield `  ${clock}  ${oneLine(first)}`;
    for (const line of rest) yield `              ${oneLine(line)}`;
  }
}

/** Calls overlap, so each gathers its own decision, approvals and result. */
function episodesOf(records: readonly TimelineRecord[]): Episode[] {
  const episodes: Episode[] = [];
  const calls = new Map<string, Episode>();
  for (const record of records) {
    const { chat, event } = record;
    const call = event && 'id' in event ? `${chat} ${event.id}` : '';
    const earlier = event?.kind === 'call' ? undefined : calls.get(call);
    if (earlier) {
      earlier.sequels.push(record);
      continue;
    }
    const episode = { record, sequels: [] };
    if (event?.kind === 'call') calls.set(call, episode);
    episodes.push(episode);
  }
  return episodes;
}

function tell({ record, sequels }: Episode, isSelection: boolean): string[] {
  if (record.event?.kind !== 'call') return [sentenceFor(record)];
  const { tool: name, input, summary } = record.event;
  const label = describeCall({ name, input });
  const codes = sequels.map(({ event }) => (event?.kind === 'result' ? event.code : undefined));
  const code = summary === undefined ? codes.findLast(Boolean) : 'ok';
  const worthTelling = sequels.filter(({ event }) => !goesWithoutSaying(event, label, code));
  const action = code === undefined && isSelection ? `asked to ${baseOf(label)}` : actionOf(label, code);
  return [`${action} ${shorten(label.subject)}`, ...worthTelling.map(sentenceFor)];
}

function actionOf(label: CallLabel, code: string | undefined): string {
  if (code === 'ok') return label.past;
  return `${code === undefined || code === 'outcome_unknown' ? 'set out' : 'tried'} to ${baseOf(label)}`;
}

function baseOf({ kind, verb }: CallLabel): string {
  return kind === 'other' ? `call ${verb}` : verb.toLowerCase();
}

function goesWithoutSaying(event: RecordedEvent | undefined, { kind }: CallLabel, code: string | undefined): boolean {
  // The approval that follows an `ask` gives its reason, and so does the result that follows a `deny`.
  if (event?.kind === 'decision') return code !== undefined || event.verdict === 'allow';
  if (event?.kind !== 'result') return false;
  // The result of a look is only a file's content, and that of a change says no more than the verb.
  return event.code === 'approval_required' || (event.code === 'ok' && (kind === 'look' || kind === 'change'));
}

function sentenceFor({ sequence, kind, name, event, damaged }: TimelineRecord): string {
  if (damaged) return `ALTERED: record ${sequence} cannot be read`;
  if (!event) return `${kind} (its chat was deleted)`;
  switch (event.kind) {
    case 'prompt':
      return `asked, in ${event.workspace}: ${shorten(event.text)}`;
    case 'decision':
      return `${VERDICTS[event.verdict]}${detail(event.reason)}`;
    case 'approval':
      return `needed approval (${shorten(event.reason)}); ${describeAnswer(event.answer, name)}`;
    case 'result':
      return `${event.code === 'ok' ? 'gave' : event.code}${detail(withoutCode(event))}`;
    case 'undo':
    case 'redo': {
      const verb = event.kind === 'undo' ? 'undid' : 'redid';
      return `${verb} ${counted(event.paths.length, 'path')} in ${event.workspace}${detail(event.paths.join(', '))}`;
    }
    case 'end':
      return describeEnding(event);
    case 'hook':
      return `ran the ${event.event} hook ${shorten(event.command)}: ${event.status}`;
    case 'host':
      return `let a connection through to ${event.host}`;
    case 'flag':
      return `flagged text aimed at the model: ${event.flags.join('; ')}`;
    case 'secret':
      return describeSecretUse(event);
    case 'sign_in':
      return `${event.ok ? 'signed in' : 'failed to sign in'} by ${event.method}`;
    case 'note':
    case 'outage':
      return event.text;
    case 'alarm':
      return `ALTERED: ${event.text}`;
    default:
      return shorten(JSON.stringify(event));
  }
}

function describeAnswer(answer: string, name = 'someone'): string {
  if (answer === 'later') return 'it went to the inbox';
  if (answer === 'nobody to ask') return 'nobody was there to ask';
  return `${name} ${ANSWERS.get(answer) ?? `answered ${answer}`}`;
}

function withoutCode({ code, summary }: { readonly code: string; readonly summary: string }): string {
  return summary.startsWith(`${code}: `) ? summary.slice(code.length + 2) : summary;
}

function detail(text: string): string {
  return text ? `: ${shorten(text)}` : '';
}

/** `2030-01-31 14:05:09`, in this machine's time zone. */
export function localTime(iso: string): string {
  const moment = new Date(iso);
  return new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}
