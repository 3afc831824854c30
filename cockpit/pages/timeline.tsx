import { describeSecretUse } from '../../src/protocol/secret-use.ts';
import { ScrollText, ShieldCheck } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { oneLine } from '../../src/base/terminal-text.ts';
import { counted } from '../../src/base/wording.ts';
import { describeEnding } from '../../src/frontends/views/describe.ts';
import type { RecordedEvent } from '../../src/store/store-types.ts';
import { type InputOf, type OutputOf, api } from '../api.ts';
import {
  Badge,
  Callout,
  Empty,
  Failure,
  Loaded,
  PageHeader,
  Scroller,
  Spinner,
  type Tone,
  When,
} from '../parts/basics.tsx';
import { Fold } from '../parts/fold.tsx';
import { submitted } from '../parts/form.tsx';
import { type Overview, isOwner } from '../state/app-state.ts';
import { useAction, useInterval, useResource } from '../state/hooks.ts';
import { Highlighted } from '../text/code.tsx';
import { Sentence } from '../text/plain.tsx';

type Query = InputOf<'GET /timeline'>;
type TimelineRecord = OutputOf<'GET /timeline'>['records'][number];

const POLL_MS = 3000;

const KINDS = {
  '': 'Every kind',
  prompt: 'Prompts',
  'call,result': 'Calls and results',
  'decision,approval': 'Decisions and answers',
  'undo,redo': 'Undo and redo',
  'host,secret,flag,hook': 'Hosts, secrets, flags and hooks',
  sign_in: 'Sign-ins',
  'note,alarm,outage': 'Notes and alarms',
};
const TONES: Partial<Record<string, Tone>> = {
  prompt: 'good',
  approval: 'warn',
  undo: 'secret',
  redo: 'secret',
  alarm: 'bad',
};

export function Timeline({ chats }: Pick<Overview, 'chats'>): VNode {
  const [query, setQuery] = useState<Query>({ chat: isOwner.value ? undefined : chats[0]?.id });
  const [verification, setVerification] = useState<OutputOf<'POST /timeline/verify'> | undefined>(undefined);
  const [round, setRound] = useState(0);
  const verifying = useAction();
  const onSubmit = submitted((field) => {
    setQuery({
      search: field('search') || undefined,
      kind: field('kind') || undefined,
      chat: field('chat') || undefined,
    });
    setRound(round + 1);
  });
  return (
    <>
      <PageHeader title="Timeline" detail="Who asked for what, and what was allowed">
        {isOwner.value && (
          <button
            type="button"
            class="button small"
            onClick={() => verifying.run(() => api('POST /timeline/verify', {}).then(setVerification))}
          >
            {verifying.isBusy ? <Spinner /> : <ShieldCheck />} Verify
          </button>
        )}
      </PageHeader>
      <Scroller>
        <Failure error={verifying.error} />
        {verification && <Verdict verification={verification} />}
        <form
          class="filters"
          role="search"
          onSubmit={onSubmit}
          onChange={({ currentTarget }) => currentTarget.requestSubmit()}
        >
          <input type="search" name="search" aria-label="Search" placeholder="Search, then press Enter" />
          <select name="kind" aria-label="Kind">
            {Object.entries(KINDS).map(([value, label]) => (
              <option value={value}>{label}</option>
            ))}
          </select>
          <select name="chat" aria-label="Chat">
            {isOwner.value && <option value="">Every chat</option>}
            {chats.map(({ id, title }) => (
              <option key={id} value={id}>
                {oneLine(title) || id}
              </option>
            ))}
          </select>
        </form>
        <div class="records">{isOwner.value || query.chat ? <Page key={round} query={query} /> : <NoRecords />}</div>
      </Scroller>
    </>
  );
}

function Verdict({ verification }: { readonly verification: OutputOf<'POST /timeline/verify'> }): VNode {
  const { ok, records, problems, notes } = verification;
  return (
    <div role="status">
      <Callout tone={ok ? 'good' : 'bad'} icon={ok ? ShieldCheck : undefined}>
        <p>{ok ? `The timeline is intact: ${counted(records, 'record')} verified.` : 'The timeline was altered.'}</p>
        {[...problems, ...notes].map((line) => (
          <p class="hint">
            <Sentence text={line} />
          </p>
        ))}
      </Callout>
    </div>
  );
}

function NoRecords(): VNode {
  return (
    <Empty icon={ScrollText} title="No records">
      Nothing in the timeline matches.
    </Empty>
  );
}

function Page({ query }: { readonly query: Query }): VNode {
  const [wantsOlder, setWantsOlder] = useState(false);
  const page = useResource(() => api('GET /timeline', query), []);
  // A search decrypts every record, and newer ones would open a gap above the older pages.
  useInterval(page.reload, query.search || query.before || wantsOlder ? undefined : POLL_MS);
  if (page.value?.records.length === 0) return <NoRecords />;
  const older = (before: number): VNode => {
    if (wantsOlder) return <Page query={{ ...query, before }} />;
    return (
      <button type="button" class="more" onClick={() => setWantsOlder(true)}>
        Show older
      </button>
    );
  };
  return (
    <Loaded resource={page}>
      {({ records, next }) => [
        records.map((record) => <Row key={record.sequence} record={record} />),
        next && older(next),
      ]}
    </Loaded>
  );
}

function Row({ record }: { readonly record: TimelineRecord }): VNode {
  const { time, kind, name, via, damaged } = record;
  const summary = (
    <>
      <When time={time} exact />
      <span class="kind">
        <Badge tone={damaged ? 'bad' : TONES[kind]}>{kind.replace('_', '-')}</Badge>
      </span>
      <span class="title">{oneLine(gist(record).slice(0, 200).replace(/\s+/g, ' '))}</span>
      <span class="muted wide-only">{oneLine(`${name ?? 'someone'} · ${via}`)}</span>
    </>
  );
  return (
    <Fold summary={summary}>
      <pre>
        <Highlighted text={JSON.stringify(record, null, 2)} language="json" />
      </pre>
    </Fold>
  );
}

function gist(record: TimelineRecord): string {
  const event = record.event as RecordedEvent | undefined;
  if (!event) return record.damaged ? 'This record was altered, and cannot be read.' : 'Its chat was deleted.';
  const join = (...parts: string[]): string => parts.filter(Boolean).join(': ');
  switch (event.kind) {
    case 'call':
      return join(`${record.label?.verb} ${record.label?.subject}`, event.summary ?? '');
    case 'end':
      return describeEnding(event);
    case 'decision':
      return join(event.verdict, event.reason);
    case 'approval':
      return join(event.answer, event.reason);
    case 'result':
      return event.summary || event.code;
    case 'undo':
    case 'redo':
      return event.paths.join(', ');
    case 'hook':
      return join(event.event, event.command, event.status);
    case 'host':
      return event.host;
    case 'flag':
      return event.flags.join('; ');
    case 'secret':
      return describeSecretUse(event);
    case 'sign_in':
      return `${event.ok ? 'Signed in' : 'Failed to sign in'} by ${event.method}`;
    default:
      return event.text;
  }
}
