// The three ways to end a task. Each does only what it has shown.
import { FileList } from '../parts/file-list.tsx';
import { useAction, useResource } from '../state/hooks.ts';
import { oneLine } from '../../src/base/terminal-text.ts';
import { isOwner, toast } from '../state/app-state.ts';
import { describeChange } from '../../src/frontends/views/tasks.ts';
import { api } from '../api.ts';
import { FileDiffs } from '../parts/file-diffs.tsx';
import { Field, Submit, submitted } from '../parts/form.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { Caveat } from '../chat/restore-dialog.tsx';
import { Callout, Failure, Loaded } from '../parts/basics.tsx';
import { type TaskSummary, versionOf } from '../../src/protocol/tasks.ts';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

export type Closing = 'accept' | 'branch' | 'discard';

const MAX_LISTED = 100;

interface CloseProps {
  readonly task: TaskSummary;
  readonly onClose: () => void;
}

export function CloseDialog({ closing, ...props }: CloseProps & { readonly closing: Closing }): VNode {
  return closing === 'discard' ? <Discard {...props} /> : <Accept {...props} asBranch={closing === 'branch'} />;
}

function Accept({ task, asBranch, onClose }: CloseProps & { readonly asBranch: boolean }): VNode {
  const suggested = asBranch ? `task-${task.id}` : undefined;
  const preview = useResource(async () => {
    const report = await api('POST /tasks/{task}/accept', { task: task.id, branch: suggested, dryRun: true });
    const { files = [] } =
      report.protectedPaths.length > 0 ? await api('GET /tasks/{task}/diff', { task: task.id }) : {};
    return { ...report, guarded: files.filter(({ path }) => report.protectedPaths.includes(path)) };
  }, []);
  const [isStale, setStale] = useState(false);
  const action = useAction();

  async function confirm(field: (name: string) => string): Promise<void> {
    if (preview.value?.outcome === 'conflict') return api('POST /tasks/{task}/update', { task: task.id }).then(onClose);
    const branch = asBranch ? field('branch').trim() : undefined;
    const report = await api('POST /tasks/{task}/accept', {
      task: task.id,
      branch,
      plan: preview.value?.plan ?? '',
      allowProtected: field('protected') !== '',
    });
    if (report.outcome !== 'accepted') {
      setStale(true);
      return preview.reload();
    }
    toast.value = { text: branch ? `The branch \`${branch}\` is made.` : 'Accepted. `paddock undo` reverts it.' };
    onClose();
  }

  return (
    <Dialog title={asBranch ? 'Make a branch' : 'Accept this task'} onClose={onClose}>
      <Loaded resource={preview}>
        {({ outcome, plan, changes, merged, conflicts, guarded, left, installs }) => (
          <form key={plan} class="stack" onSubmit={submitted((field) => action.run(() => confirm(field)))}>
            {isStale && (
              <Callout tone="warn">
                The files changed after the preview, so nothing was done. This is how they are now.
              </Callout>
            )}
            {task.state !== 'done' && (
              <Callout tone="warn">The task is {task.state}, not done, so its work may be unfinished.</Callout>
            )}
            {changes.length > 0 ? (
              <div class="preview" tabIndex={0}>
                <FileList changes={changes} limit={MAX_LISTED} />
              </div>
            ) : (
              <p class="muted">No file would change.</p>
            )}
            {merged.length > 0 && <p class="muted">Your own changes stay in {oneLine(merged.join(', '))}.</p>}
            <Caveat
              title="These stand in the way:"
              lines={conflicts.map(({ path, reason }) => `${path} (${reason})`)}
            />
            <Caveat title="This is not taken, so the copy is kept:" lines={left} />
            <Caveat title="Its dependencies changed. Afterwards, run:" lines={installs} />
            {outcome === 'protected' && (
              <>
                <FileDiffs diff={{ files: guarded, uncovered: [] }} />
                {isOwner.value ? (
                  <label class="check">
                    <input type="checkbox" name="protected" required /> Programs outside the sandbox obey these files.
                    Take them too
                  </label>
                ) : (
                  <p class="muted">Only an owner can accept a change to a protected file.</p>
                )}
              </>
            )}
            {asBranch && (
              <Field label="Branch" hint="Your files stay as they are.">
                <input name="branch" required defaultValue={suggested} spellcheck={false} />
              </Field>
            )}
            <Failure error={action.error} />
            <div class="actions">
              <button type="button" class="button" onClick={onClose}>
                Cancel
              </button>
              {(outcome !== 'protected' || isOwner.value) && (
                <Submit action={action}>
                  {outcome === 'conflict' ? 'Bring my work into the task' : asBranch ? 'Make the branch' : 'Accept'}
                </Submit>
              )}
            </div>
          </form>
        )}
      </Loaded>
    </Dialog>
  );
}

function Discard({ task: now, onClose }: CloseProps): VNode {
  const [task, setTask] = useState(now);
  const action = useAction();
  const discard = (): Promise<void> =>
    api('POST /tasks/{task}/discard', { task: task.id, version: versionOf(task) }).then(
      onClose,
      async (error: unknown) => {
        setTask(await api('GET /tasks/{task}', { task: task.id }));
        throw error;
      },
    );
  return (
    <Dialog title="Discard this task?" onClose={onClose}>
      <form class="stack" onSubmit={submitted(() => action.run(discard))}>
        <p>
          It is {task.state}
          {task.change && `, with ${describeChange(task)}`}. Its copy is removed, with all the work in it. Its receipt
          stays.
        </p>
        <Failure error={action.error} />
        <div class="actions">
          <button type="button" class="button" onClick={onClose}>
            Cancel
          </button>
          <Submit action={action}>Discard</Submit>
        </div>
      </form>
    </Dialog>
  );
}
