import { useAction, useInterval, useResource } from '../state/hooks.ts';
import { submitted } from '../parts/form.tsx';
import { oneLine } from '../../src/base/terminal-text.ts';
import { isSendKey } from '../chat/composer.tsx';
import { href } from '../state/route.ts';
import { attempt } from '../state/app-state.ts';
import { api } from '../api.ts';
import { StateBadge, factsOf } from './task-list.tsx';
import { Sentence } from '../text/plain.tsx';
import { Review } from '../parts/review.tsx';
import { CloseDialog, type Closing } from './close-dialog.tsx';
import { type ChatEvent, Transcript } from '../../src/protocol/transcript.ts';
import { Callout, Failure, Loaded, PageHeader, Tabs } from '../parts/basics.tsx';
import { EMPTY_DRAFT, draftOf } from '../chat/draft.ts';
import { Inbox } from './inbox.tsx';
import { Conversation } from '../chat/conversation.tsx';
import { type TaskSummary, isActive, isClosed } from '../../src/protocol/tasks.ts';
import { versionOf } from '../../src/protocol/tasks.ts';
import { ArrowUp } from 'lucide-preact';
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';

const POLL_MS = 1000;

export function TaskPage({ id, view = '' }: { readonly id: string; readonly view?: string }): VNode {
  const resource = useResource(() => api('GET /tasks/{task}', { task: id }), []);
  const [closing, setClosing] = useState<Closing | undefined>(undefined);
  useInterval(resource.reload, POLL_MS);
  const task = resource.value;
  if (!task) {
    return (
      <>
        <PageHeader title="Task" />
        <Loaded resource={resource}>{() => null}</Loaded>
      </>
    );
  }

  const tabs = [
    { label: 'Activity', href: href('tasks', id, ''), isCurrent: view !== 'review', count: task.questions },
    { label: 'Review', href: href('tasks', id, 'review'), isCurrent: view === 'review', count: task.change?.files },
  ];
  const isAtRest = !isActive(task) && !isClosed(task);
  const button = (label: string, onClick: () => void, kind = ''): VNode => (
    <button type="button" class={`button small ${kind}`} onClick={onClick}>
      {label}
    </button>
  );
  return (
    <>
      <PageHeader title={oneLine(task.title)} detail={`Task ${id}`} />
      <div class="pane">
        <div class="task-bar">
          <StateBadge task={task} />
          <small>{oneLine(factsOf(task))}</small>
          {isActive(task) && button('Stop', () => attempt(api('POST /tasks/{task}/stop', { task: id })))}
          {task.copy && button('Discard…', () => setClosing('discard'))}
          {isAtRest && button('Make a branch…', () => setClosing('branch'))}
          {isAtRest && button('Accept…', () => setClosing('accept'), 'primary')}
        </div>
        <Tabs label="Views of this task" tabs={tabs} />
        {view === 'review' ? <TaskReview task={task} /> : <Activity task={task} onChange={resource.reload} />}
      </div>
      {closing && (
        <CloseDialog
          task={task}
          closing={closing}
          onClose={() => {
            setClosing(undefined);
            resource.reload();
          }}
        />
      )}
    </>
  );
}

function TaskReview({ task }: { readonly task: TaskSummary }): VNode {
  const inputs = [versionOf(task)];
  const diff = useResource(
    async () => (task.copy ? api('GET /tasks/{task}/diff', { task: task.id }) : { files: [], uncovered: [] }),
    inputs,
  );
  const receipt = useResource(() => api('GET /tasks/{task}/receipt', { task: task.id }), inputs);
  const send = (text: string, id: string): Promise<unknown> =>
    api('POST /tasks/{task}/messages', { task: task.id, text, id });
  return <Review diff={task.copy && diff} receipt={receipt} send={isClosed(task) ? undefined : send} />;
}

function Activity({ task, onChange }: { readonly task: TaskSummary; readonly onChange: () => void }): VNode {
  const followed = useMemo(() => ({ transcript: new Transcript(), next: 0 }), []);
  const items = useResource(async () => {
    const from = followed.next;
    const { events, next } = await api('GET /tasks/{task}/events', { task: task.id, from });
    // An answer to an overlapping request may have come first.
    if (from === followed.next) for (const event of events) followed.transcript.apply(event as ChatEvent);
    if (from === followed.next) followed.next = next;
    return [...followed.transcript.items];
  }, [task]);
  const inbox = useResource(() => api('GET /inbox', {}), [task.questions, task.state]);
  return (
    <>
      <Loaded resource={items}>
        {(all) => <Conversation items={all} activity={isActive(task) ? 'working' : 'idle'} />}
      </Loaded>
      <div class="column dock task-dock">
        {task.state !== 'done' && !isClosed(task) && task.outcome && task.questions === 0 && (
          <Callout tone="warn">
            <Sentence text={task.outcome} />
          </Callout>
        )}
        <Inbox items={inbox.value?.filter((item) => item.task === task.id) ?? []} onAnswered={onChange} />
        {!isClosed(task) && <Reply task={task.id} onSent={onChange} />}
      </div>
    </>
  );
}

function Reply({ task, onSent }: { readonly task: string; readonly onSent: () => void }): VNode {
  const draft = draftOf(`task ${task}`);
  const action = useAction();
  const { text } = draft.value;
  async function send(): Promise<void> {
    const { sent } = draft.peek();
    const id = sent?.text === text ? sent.id : crypto.randomUUID();
    draft.value = { ...draft.peek(), sent: { id, text } };
    await api('POST /tasks/{task}/messages', { task, text, id });
    if (draft.peek().text === text) draft.value = EMPTY_DRAFT;
    onSent();
  }
  return (
    <form class="composer" onSubmit={submitted(() => text.trim() && action.run(send))}>
      <textarea
        aria-label="Message"
        placeholder="A message reaches the task at its next step, or sets it going again"
        rows={2}
        value={text}
        onInput={({ currentTarget }) => (draft.value = { ...draft.peek(), text: currentTarget.value })}
        onKeyDown={(event) => {
          if (!isSendKey(event)) return;
          event.preventDefault();
          event.currentTarget.form?.requestSubmit();
        }}
      />
      <Failure error={action.error} />
      <div class="composer-bar">
        <button type="submit" class="round" aria-label="Send" disabled={text.trim() === ''}>
          <ArrowUp />
        </button>
      </div>
    </form>
  );
}
