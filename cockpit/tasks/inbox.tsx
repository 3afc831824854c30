import { useAction } from '../state/hooks.ts';
import { oneLine } from '../../src/base/terminal-text.ts';
import { isOwner } from '../state/app-state.ts';
import { href } from '../state/route.ts';
import { api } from '../api.ts';
import type { InboxAnswer, InboxItem, TaskSummary } from '../../src/protocol/tasks.ts';
import { Failure } from '../parts/basics.tsx';
import { Decline, QuestionBody, Replies, useArming } from '../parts/question.tsx';
import type { VNode } from 'preact';

interface InboxProps {
  readonly items: readonly InboxItem[];
  /** To name each question's task, where that is not plain. */
  readonly tasks?: readonly TaskSummary[];
  readonly onAnswered: () => void;
}

export function Inbox({ items, tasks, onAnswered }: InboxProps): VNode {
  return (
    <>
      {items.map((item, place) => (
        <Item
          key={item.id}
          item={item}
          place={place}
          task={tasks?.find(({ id }) => id === item.task)}
          onAnswered={onAnswered}
        />
      ))}
    </>
  );
}

function Item({
  item,
  place,
  task,
  onAnswered,
}: {
  item: InboxItem;
  place: number;
  task?: TaskSummary;
  onAnswered: () => void;
}): VNode {
  const { id, subject, options, grants, widens } = item;
  const isArmed = useArming(place);
  const action = useAction();
  const answer = (given: InboxAnswer): void =>
    action.run(() => api('POST /inbox/{id}', { id, ...given }).finally(onAnswered));
  const yes = (choice: 'once' | 'allow' | 'always', label: string, isFirst: boolean): VNode => (
    <button
      type="button"
      class={`button ${isFirst ? 'primary' : ''}`}
      disabled={!isArmed}
      onClick={() => answer({ choice })}
    >
      {label}
    </button>
  );
  const canSave = isOwner.value && grants.length > 0;
  return (
    <section class="approval" aria-label={`Question ${id}`}>
      {task && (
        <a class="from" href={href('tasks', task.id)}>
          {oneLine(task.title)}
        </a>
      )}
      <QuestionBody question={item} />
      {canSave && (
        <p class="saves">
          “For this task” and “Always” allow{' '}
          {grants.map((grant) => (
            <code>{oneLine(grant)}</code>
          ))}
        </p>
      )}
      <Failure error={action.error} />
      {subject.kind === 'question' ? (
        <Replies options={options} isArmed={isArmed} onReply={(text) => answer({ choice: 'answer', text })} />
      ) : (
        <div class="answers">
          {canSave && yes('allow', 'For this task', true)}
          {isOwner.value || !widens ? (
            yes('once', 'Allow once', !canSave)
          ) : (
            <span class="muted">Only an owner can allow this.</span>
          )}
          {canSave && yes('always', 'Always', false)}
          <Decline onDecline={(text) => answer({ choice: 'deny', text })} />
        </div>
      )}
    </section>
  );
}
