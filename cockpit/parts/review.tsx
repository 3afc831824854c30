// A diff beside its receipt. It serves a task and a whole chat alike.
import { oneLine } from '../../src/base/terminal-text.ts';
import { attempt, toast } from '../state/app-state.ts';
import { type Resource, useAction } from '../state/hooks.ts';
import { RECEIPT_CAVEAT } from '../../src/frontends/views/receipt.ts';
import { Plain } from '../text/plain.tsx';
import type { OutputOf } from '../../src/frontends/web/api/contract.ts';
import { FileDiffs } from './file-diffs.tsx';
import { Field, Submit, submitted } from './form.tsx';
import { Empty, Failure, IconButton, Loaded } from './basics.tsx';
import type { DiffLine } from '../../src/frontends/views/diff-lines.ts';
import { Dialog } from './dialog.tsx';
import { Copy, Download, FileDiff, MessageSquarePlus } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

type Receipt = OutputOf<'GET /chats/{chat}/receipt'>;

interface Spot {
  readonly path: string;
  readonly line?: Pick<DiffLine, 'before' | 'after'>;
}

interface ReviewProps {
  /** Absent where only the receipt is left. */
  readonly diff?: Resource<OutputOf<'GET /chats/{chat}/diff'>>;
  readonly receipt: Resource<Receipt>;
  /** `id` names the message, so that it is taken once. */
  readonly send?: (text: string, id: string) => Promise<unknown>;
}

export function Review({ diff, receipt, send }: ReviewProps): VNode {
  const [spot, setSpot] = useState<Spot | undefined>(undefined);
  const comment = (path: string): VNode => (
    <IconButton icon={MessageSquarePlus} label={`Comment on ${oneLine(path)}`} onClick={() => setSpot({ path })} />
  );
  return (
    <div class="scroller" tabIndex={0}>
      <div class="review">
        {diff && (
          <div class="stack">
            <Loaded resource={diff}>
              {(value) =>
                value.files.length === 0 ? (
                  <Empty icon={FileDiff} title="No changes">
                    Nothing here differs from how it began.
                  </Empty>
                ) : (
                  <FileDiffs
                    diff={value}
                    actions={send && comment}
                    onComment={send && ((path, line) => setSpot({ path, line }))}
                  />
                )
              }
            </Loaded>
          </div>
        )}
        <section class="receipt" aria-label="Receipt">
          <Loaded resource={receipt}>{(value) => <ReceiptView receipt={value} />}</Loaded>
        </section>
      </div>
      {spot && send && <CommentDialog spot={spot} send={send} onClose={() => setSpot(undefined)} />}
    </div>
  );
}

function ReceiptView({ receipt: { sections, markdown, envelope } }: { readonly receipt: Receipt }): VNode {
  const empty = sections.filter(({ lines }) => lines.length === 0).map(({ heading }) => heading.toLowerCase());
  const copy = (): void =>
    attempt(
      navigator.clipboard
        .writeText(markdown)
        .then(() => (toast.value = { text: 'The receipt is copied, as Markdown.' })),
    );
  return (
    <>
      <h2>Receipt</h2>
      {sections
        .filter(({ lines }) => lines.length > 0)
        .map(({ heading, lines }) => (
          <>
            <h3>{heading}</h3>
            <ul>
              {lines.map(({ code, text = '' }) => (
                <li>
                  {code && (
                    <code>
                      <Plain text={code} />
                    </code>
                  )}{' '}
                  {oneLine(text)}
                </li>
              ))}
            </ul>
          </>
        ))}
      {empty.length > 0 && <p class="muted">None: {empty.join(', ')}.</p>}
      <p class="muted">{RECEIPT_CAVEAT}</p>
      <div class="toolbar">
        <button type="button" class="button small" onClick={copy}>
          <Copy /> Copy
        </button>
        <a
          class="button small"
          download="receipt.json"
          href={`data:application/json,${encodeURIComponent(JSON.stringify(envelope))}`}
        >
          <Download /> Signed file
        </a>
      </div>
    </>
  );
}

function CommentDialog({
  spot: { path, line },
  send,
  onClose,
}: {
  spot: Spot;
  send: NonNullable<ReviewProps['send']>;
  onClose: () => void;
}): VNode {
  const action = useAction();
  const [id] = useState(() => crypto.randomUUID());
  const isRemoved = line !== undefined && line.after === undefined;
  async function submit(number: string, text: string): Promise<void> {
    // The agent chose the name, and an `@` in an owner's message opens a path.
    const name = JSON.stringify(path).replaceAll('@', '\\u0040');
    await send(`About ${name}${number ? `, ${isRemoved ? 'removed ' : ''}line ${number}` : ''}: ${text}`, id);
    toast.value = { text: 'The agent has your comment.' };
    onClose();
  }
  return (
    <Dialog title="Comment" onClose={onClose}>
      <form class="stack" onSubmit={submitted((field) => action.run(() => submit(field('line'), field('text'))))}>
        <p class="path">{oneLine(path)}</p>
        <Field label={isRemoved ? 'Removed line' : 'Line'}>
          <input name="line" type="number" min={1} defaultValue={String(line?.after ?? line?.before ?? '')} />
        </Field>
        <Field label="What should change?">
          <textarea name="text" rows={3} required autofocus />
        </Field>
        <Failure error={action.error} />
        <div class="actions">
          <Submit action={action}>Send to the agent</Submit>
        </div>
      </form>
    </Dialog>
  );
}
