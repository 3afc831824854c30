import { filesOf } from '../../src/frontends/views/restores.ts';
import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { oneLine } from '../../src/base/terminal-text.ts';
import { counted } from '../../src/base/wording.ts';
import type { PromptItem } from '../../src/protocol/transcript.ts';
import type { RestoreReport } from '../../src/undo/history-types.ts';
import { type InputOf, api } from '../api.ts';
import { Callout, Failure, Loaded } from '../parts/basics.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { Submit, submitted } from '../parts/form.tsx';
import { toast } from '../state/app-state.ts';
import { useAction, useResource } from '../state/hooks.ts';
import { returnToDraft } from './draft.ts';

export type Restoring =
  | { readonly kind: 'undo'; readonly turn: string; readonly files?: string[] }
  | { readonly kind: 'redo' }
  | { readonly kind: 'rewind'; readonly prompt: PromptItem };

/** Setting this opens the preview. Nothing is restored without one. */
export const restoring = signal<Restoring | undefined>(undefined);

const MAX_LISTED = 100;
const EFFECTS = { added: 'Bring back', changed: 'Restore', deleted: 'Remove' };
const SCOPES = { both: 'Files and conversation', files: 'Files only', conversation: 'Conversation only' } as const;

type Options = Pick<InputOf<'POST /chats/{chat}/rewind'>, 'what' | 'force' | 'dryRun' | 'plan'>;

async function restore(
  chat: string,
  wish: Restoring,
  { what, ...options }: Options,
): Promise<{ files?: RestoreReport }> {
  if (wish.kind === 'rewind') {
    return api('POST /chats/{chat}/rewind', { chat, turn: wish.prompt.turn, what, ...options });
  }
  if (wish.kind === 'redo') return { files: await api('POST /chats/{chat}/redo', { chat, ...options }) };
  return { files: await api('POST /chats/{chat}/undo', { chat, turn: wish.turn, files: wish.files, ...options }) };
}

function wordsFor(wish: Restoring): readonly [title: string, verb: string] {
  if (wish.kind === 'rewind') return ['Rewind to before this message', 'Rewind'];
  if (wish.kind === 'redo') return ['Put back the last undo', 'Redo'];
  return wish.files ? ['Revert this file', 'Revert'] : ['Undo this turn', 'Undo'];
}

export function RestoreDialog({ chat, wish }: { readonly chat: string; readonly wish: Restoring }): VNode {
  const [what, setWhat] = useState<Options['what']>('both');
  const [force, setForce] = useState(false);
  const preview = useResource(
    async () => ({ ...(await restore(chat, wish, { what, force, dryRun: true })), what, force }),
    [what, force],
  );
  // The last preview stays until the next is in, and it must not stand for other choices.
  const isPreviewed = preview.value?.what === what && preview.value.force === force;
  const action = useAction();
  const [isStale, setStale] = useState(false);
  const [title, verb] = wordsFor(wish);
  const close = (): void => (restoring.value = undefined);
  const movesConversation = wish.kind === 'rewind' && what !== 'files';

  async function confirm(): Promise<void> {
    const { files } = await restore(chat, wish, { what, force, plan: preview.value?.files?.plan ?? '' });
    if (files?.outcome === 'conflict' || files?.outcome === 'changed') {
      setStale(true);
      return preview.reload();
    }
    if (movesConversation) {
      returnToDraft(chat, [{ text: `${wish.prompt.isCommand ? '!' : ''}${wish.prompt.text}`, images: [] }]);
    }
    const changed = counted(files?.changes.length ?? 0, 'path');
    toast.value = { text: files ? `${verb} done: ${changed} restored.` : 'The conversation is rewound.' };
    close();
  }

  return (
    <Dialog title={title} onClose={close}>
      {wish.kind === 'rewind' && (
        <>
          <blockquote class="quoted">{oneLine(wish.prompt.text.slice(0, 300))}</blockquote>
          <fieldset class="segments" aria-label="What to rewind">
            {Object.entries(SCOPES).map(([value, label]) => (
              <label>
                <input
                  type="radio"
                  name="what"
                  checked={value === what}
                  onChange={() => setWhat(value as Options['what'])}
                />
                {label}
              </label>
            ))}
          </fieldset>
        </>
      )}
      <Loaded resource={preview}>
        {({ files }) => (
          <form class="stack" onSubmit={submitted(() => isPreviewed && action.run(confirm))}>
            {isStale && (
              <Callout tone="warn">
                The files changed after the preview, so nothing was done. This is how they are now.
              </Callout>
            )}
            {files && files.outcome !== 'nothing' ? (
              <Preview report={files} chat={chat} />
            ) : (
              <p class="muted">No file would change.</p>
            )}
            {movesConversation && <p>The model forgets this message and all after it. The timeline keeps them.</p>}
            {files && (force || files.conflicts.length + files.uncertain.length > 0) && (
              <label class="check">
                <input type="checkbox" checked={force} onChange={() => setForce(!force)} />{' '}
                {wish.kind === 'redo'
                  ? 'Go on, and keep those as NAME.before-redo'
                  : 'Revert those too; redo brings them back'}
              </label>
            )}
            <Failure error={action.error} />
            <div class="actions">
              <button type="button" class="button" onClick={close}>
                Cancel
              </button>
              {(files?.outcome === 'done' || (movesConversation && files?.outcome !== 'conflict')) && (
                <Submit action={action} isBusy={action.isBusy || !isPreviewed}>
                  {verb}
                </Submit>
              )}
            </div>
          </form>
        )}
      </Loaded>
    </Dialog>
  );
}

function Preview({ report, chat }: { readonly report: RestoreReport; readonly chat: string }): VNode {
  const { conflicts, uncertain, uncovered, gaps, turns, git, merged } = report;
  const changes = filesOf(report);
  const foreign = turns.filter((turn) => turn.chat !== chat).map(({ label }) => label);
  return (
    <>
      {changes.length + git.length > 0 && (
        <ul class="file-list preview" aria-label="What would change">
          {git.slice(0, MAX_LISTED).map((line) => (
            <li>
              <span class="effect changed">Git</span>
              <span>{oneLine(line)}</span>
            </li>
          ))}
          {changes.slice(0, MAX_LISTED).map(({ kind, path }) => (
            <li>
              <span class={`effect ${kind}`}>{merged.includes(path) ? 'Merge' : EFFECTS[kind]}</span>
              <span class="path">{oneLine(path)}</span>
            </li>
          ))}
          {changes.length > MAX_LISTED && (
            <li class="muted">and {counted(changes.length - MAX_LISTED, 'more path')}</li>
          )}
        </ul>
      )}
      <Caveat title="These were made while a command ran, perhaps by you:" lines={report.isGitByTime ? git : []} />
      <Caveat title="Somebody has changed these since:" lines={conflicts} />
      <Caveat title="These may be your own work, so they stay:" lines={uncertain} />
      <Caveat title="Undo does not cover these:" lines={uncovered.map(({ path, reason }) => `${path} (${reason})`)} />
      <Caveat title="Some tools ran without a checkpoint:" lines={gaps} />
      <Caveat title="This also takes in turns of other chats:" lines={foreign} />
    </>
  );
}

export function Caveat({ title, lines }: { readonly title: string; readonly lines: readonly string[] }): VNode | null {
  if (lines.length === 0) return null;
  return (
    <Callout tone="warn">
      <p>{title}</p>
      <p class="hint">{oneLine(lines.slice(0, MAX_LISTED).join(', '))}</p>
    </Callout>
  );
}
