import { oneLine } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import type { RecordedEvent, TimelineRecord } from '../../../store/store-types.ts';
import { describeInput, shorten } from './phrases.ts';

/** A record, with those that later told what became of it. */
interface Episode {
  readonly record: TimelineRecord;
  readonly sequels: TimelineRecord[];
}

interface Verb {
  readonly base: string;
  readonly past: string;
}

const VERDICTS = { allow: 'allowed', ask: 'needed approval', deny: 'denied' } as const;
const ANSWERS = new Map([
  ['once', 'allowed it once'],
  ['chat', 'allowed it for this chat'],
  ['always', 'allowed it for good'],
  ['no', 'refused'],
]);
/** The result of these says nothing that the verb does not, or is only a file's content. */
const QUIET_VERBS = new Map<string, Verb>([
  ['read_file', { base: 'read', past: 'read' }],
  ['list_files', { base: 'list', past: 'listed' }],
  ['search', { base: 'search for', past: 'searched for' }],
  ['write_file', { base: 'write', past: 'wrote' }],
  ['edit_file', { base: 'edit', past: 'edited' }],
  ['move_file', { base: 'move', past: 'moved' }],
  ['delete_file', { base: 'delete', past: 'deleted' }],
  ['fetch_url', { base: 'fetch', past: 'fetched' }],
]);

/** Tells records, oldest first. A heading starts each stretch of one day, asker and chat. */
export function* tellStory(records: readonly TimelineRecord[]): Generator<string> {
  let heading: string | undefined;
  for (const episode of episodesOf(records)) {
    const { time, name, via, chat } = episode.record;
    const [day, clock] = localTime(time).split(' ');
    const next = oneLine(`${day}  ${name ?? 'someone'} via ${via}${chat ? `, chat ${chat}` : ''}`);
    if (next !== heading) yield heading === undefined ? next : `\n${next}`;
    heading = next;
    const [first = '', ...rest] = tell(episode);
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

function tell({ record, sequels }: Episode): string[] {
  if (record.event?.kind !== 'call') return [sentenceFor(record)];
  const { tool, input } = record.event;
  const code = sequels.map(({ event }) => (event?.kind === 'result' ? event.code : undefined)).findLast(Boolean);
  const worthTelling = sequels.filter(({ event }) => !goesWithoutSaying(event, tool, code));
  return [`${actionOf(tool, code)} ${describeInput(input)}`, ...worthTelling.map(sentenceFor)];
}

function actionOf(tool: string, code: string | undefined): string {
  const other =
    tool === 'run_command' ? { base: 'run', past: 'ran' } : { base: `call ${tool}`, past: `called ${tool}` };
  const { base, past } = QUIET_VERBS.get(tool) ?? other;
  if (code === 'ok') return past;
  return `${code === undefined || code === 'outcome_unknown' ? 'set out' : 'tried'} to ${base}`;
}

function goesWithoutSaying(event: RecordedEvent | undefined, tool: string, code: string | undefined): boolean {
  // The approval that follows an `ask` gives its reason, and so does the result that follows a `deny`.
  if (event?.kind === 'decision') return code !== undefined || event.verdict === 'allow';
  if (event?.kind !== 'result') return false;
  return event.code === 'approval_required' || (event.code === 'ok' && QUIET_VERBS.has(tool));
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
