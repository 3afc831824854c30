import { Shield, ShieldOff } from 'lucide-preact';
import type { VNode } from 'preact';
import { oneLine } from '../../src/base/terminal-text.ts';
import { hiddenValues } from '../../src/frontends/views/describe.ts';
import type { CallItem } from '../../src/protocol/transcript.ts';
import { Badge, Spinner } from '../parts/basics.tsx';
import { Fold } from '../parts/fold.tsx';
import { Highlighted } from '../text/code.tsx';
import { Diff, DiffCount } from '../text/diff.tsx';
import { Plain, settledOutput } from '../text/plain.tsx';

const SUBJECT_LENGTH = 200;
/** A diff up to this long is worth seeing without a click. */
const SHORT_DIFF_LENGTH = 1500;

interface CallProps {
  readonly call: CallItem;
  readonly isLive: boolean;
  readonly wasTyped: boolean;
}

export function Call({ call, isLive, wasTyped }: CallProps): VNode {
  const { verb, subject } = call.label;
  const isRunning = call.code === undefined && isLive;
  const isSubagent = call.name === 'delegate';
  const hasShortDiff = call.diff !== undefined && call.diff.length < SHORT_DIFF_LENGTH;
  const summary = (
    <>
      <span class="verb">{oneLine(verb)}</span>
      <span class="path title">{oneLine(subject.slice(0, SUBJECT_LENGTH))}</span>
      {isRunning && isSubagent && (
        <span class="muted progress">{oneLine(call.output.trimEnd().split('\n').at(-1) ?? '')}</span>
      )}
      {isRunning ? <Spinner /> : <Outcome call={call} />}
    </>
  );
  return (
    <Fold
      class="call"
      summary={summary}
      prefersOpen={wasTyped || hasShortDiff || (isRunning && call.output !== '' && !isSubagent)}
    >
      {call.diff ? <Diff patch={call.diff} /> : <Details call={call} />}
    </Fold>
  );
}

function Outcome({ call }: { readonly call: CallItem }): VNode {
  const { confinement, command } = call;
  const hidden = hiddenValues([call]).length;
  return (
    <>
      {call.diff && <DiffCount patch={call.diff} lines={call.lines} />}
      {hidden > 0 && <Badge tone="secret">{hidden} hidden</Badge>}
      {call.code === 'ok' && command?.hasFailed && <Badge tone="bad">{command.status}</Badge>}
      {call.code !== 'ok' && <Badge tone="bad">{(call.code ?? 'no result').replaceAll('_', ' ')}</Badge>}
      {confinement && (
        <Badge tone={confinement === 'confined' ? 'good' : 'warn'}>
          {confinement === 'confined' ? <Shield /> : <ShieldOff />}
          {confinement}
        </Badge>
      )}
    </>
  );
}

function Details({ call }: { readonly call: CallItem }): VNode {
  const { label, input, output, notes = [] } = call;
  const remarks = [...notes, ...(call.command ? [call.command.status, ...call.command.remarks] : [])];
  const command = label.kind === 'run' && typeof input.command === 'string' ? input.command : undefined;
  const options = Object.entries(input).filter(([key]) => command === undefined || key !== 'command');
  return (
    <>
      <pre class="input" tabIndex={0}>
        {command !== undefined && <Highlighted text={command} language="bash" />}
        {options.map(([key, value]) => (
          <span class="option">
            <Plain text={`${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`} />
          </span>
        ))}
      </pre>
      <Output
        text={[output.replace(/\n$/, ''), ...remarks.map((remark) => `[${remark}]`)].filter(Boolean).join('\n')}
        fromEnd={label.kind === 'run'}
      />
    </>
  );
}

/** `fromEnd` keeps the last lines in view as more arrive. */
export function Output({ text, fromEnd }: { readonly text: string; readonly fromEnd: boolean }): VNode {
  return (
    <div class={`output ${fromEnd ? 'from-end' : ''}`} tabIndex={0}>
      <pre>{text === '' ? <span class="muted">No output</span> : <Plain text={settledOutput(text)} />}</pre>
    </div>
  );
}
