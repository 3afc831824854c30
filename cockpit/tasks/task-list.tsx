import { useAction, useInterval, useResource } from '../state/hooks.ts';
import { oneLine } from '../../src/base/terminal-text.ts';
import { notifies, toggleNotifications } from './notifications.ts';
import { href } from '../state/route.ts';
import { describeAge, describeChange, describeCheck, describeCost } from '../../src/frontends/views/tasks.ts';
import { attempt, briefPath, folderName, isOwner, refreshOverview, toast } from '../state/app-state.ts';
import { api } from '../api.ts';
import { MODE_MEANINGS } from '../../src/frontends/views/describe.ts';
import { MODES } from '../../src/protocol/choices.ts';
import { Field, Submit, submitted } from '../parts/form.tsx';
import { Dialog } from '../parts/dialog.tsx';
import {
  Badge,
  Empty,
  Failure,
  IconButton,
  Loaded,
  PageHeader,
  Scroller,
  Spinner,
  type Tone,
} from '../parts/basics.tsx';
import { Inbox } from './inbox.tsx';
import { type TaskState, type TaskSummary, isClosed } from '../../src/protocol/tasks.ts';
import { Bell, BellOff, ListChecks, Plus } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

const POLL_MS = 2000;
const TONES: Partial<Record<TaskState, Tone>> = { done: 'good', asking: 'warn', stopped: 'warn', failed: 'bad' };

export function TaskList({ workspaces }: { readonly workspaces: readonly string[] }): VNode {
  const all = useResource(() => Promise.all([api('GET /tasks', {}), api('GET /inbox', {})]), []);
  const [isStarting, setStarting] = useState(false);
  useInterval(all.reload, POLL_MS);
  const reload = (): void => {
    all.reload();
    void refreshOverview();
  };
  return (
    <>
      <PageHeader title="Tasks" detail="Each works in its own copy, and goes on without this page">
        <IconButton
          icon={notifies.value ? Bell : BellOff}
          label={`Desktop notifications: ${notifies.value ? 'on' : 'off'}`}
          onClick={() => attempt(toggleNotifications())}
        />
        {workspaces.length > 0 && (
          <button type="button" class="button small primary" onClick={() => setStarting(true)}>
            <Plus /> New task
          </button>
        )}
      </PageHeader>
      <Scroller>
        <Loaded resource={all}>
          {([tasks, inbox]) => (
            <>
              {inbox.length > 0 && <h2>Inbox</h2>}
              <Inbox items={inbox} tasks={tasks} onAnswered={reload} />
              {tasks.length === 0 && (
                <Empty icon={ListChecks} title="No tasks yet">
                  Start a few, walk away, and review them later.
                </Empty>
              )}
              <ul class="task-list">
                {tasks.map((task) => (
                  <Row key={task.id} task={task} />
                ))}
              </ul>
            </>
          )}
        </Loaded>
      </Scroller>
      {isStarting && <NewTask workspaces={workspaces} onClose={() => setStarting(false)} onStarted={reload} />}
    </>
  );
}

export function StateBadge({ task }: { readonly task: TaskSummary }): VNode {
  return (
    <Badge tone={TONES[task.state]}>
      {task.state === 'working' && <Spinner />}
      {task.state}
    </Badge>
  );
}

export function factsOf(task: TaskSummary): string {
  return [
    folderName(task.workspace),
    describeCheck(task),
    describeChange(task),
    describeCost(task),
    `${describeAge(task.createdAt)} old`,
  ]
    .filter(Boolean)
    .join(' · ');
}

function Row({ task }: { readonly task: TaskSummary }): VNode {
  return (
    <li>
      <a href={href('tasks', task.id, task.state === 'done' || isClosed(task) ? 'review' : '')}>
        <span class="title">{oneLine(task.title)}</span>
        <StateBadge task={task} />
        <small>{oneLine(factsOf(task))}</small>
      </a>
    </li>
  );
}

function NewTask({
  workspaces,
  onClose,
  onStarted,
}: {
  workspaces: readonly string[];
  onClose: () => void;
  onStarted: () => void;
}): VNode {
  const action = useAction();
  const [id] = useState(() => crypto.randomUUID());
  async function start(field: (name: string) => string): Promise<void> {
    const mode = MODES.find((name) => name === field('mode'));
    const { notes } = await api('POST /tasks', {
      id,
      mode,
      workspace: field('workspace'),
      text: field('text'),
      until: field('until').trim() || undefined,
    });
    toast.value = { text: ['The task has started.', ...notes].join(' ') };
    onStarted();
    onClose();
  }
  return (
    <Dialog title="New task" onClose={onClose}>
      <form class="stack" onSubmit={submitted((field) => action.run(() => start(field)))}>
        <Field label="What is to be done?">
          <textarea name="text" rows={4} required autofocus />
        </Field>
        <Field label="Check" hint="The task is done only when this command passes.">
          <input name="until" placeholder="such as npm test" autocomplete="off" spellcheck={false} />
        </Field>
        <Field label="Folder">
          <select name="workspace">
            {workspaces.map((path) => (
              <option value={path}>{briefPath(path)}</option>
            ))}
          </select>
        </Field>
        <Field label="Mode">
          <select name="mode">
            <option value="">As the settings have it</option>
            {MODES.filter((name) => isOwner.value || name !== 'bypass').map((name) => (
              <option value={name}>
                {name}: {MODE_MEANINGS[name]}
              </option>
            ))}
          </select>
        </Field>
        <Failure error={action.error} />
        <div class="actions">
          <Submit action={action}>Start</Submit>
        </div>
      </form>
    </Dialog>
  );
}
