import { useAction } from '../state/hooks.ts';
import { oneLine } from '../../src/base/terminal-text.ts';
import { isOwner } from '../state/app-state.ts';
import { focusComposer } from './composer.tsx';
import { api } from '../api.ts';
import { Failure } from '../parts/basics.tsx';
import { Decline, QuestionBody, Replies, useArming } from '../parts/question.tsx';
import type { ChatStatus } from '../../src/protocol/chat.ts';
import type { Answer } from '../../src/protocol/questions.ts';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

interface ApprovalProps {
  readonly chat: string;
  readonly question: NonNullable<ChatStatus['question']>;
}

export function Approval({ chat, question }: ApprovalProps): VNode {
  const { id, subject, options, saves, widens } = question;
  const isArmed = useArming();
  const [clearFlags, setClearFlags] = useState(false);
  const action = useAction();
  const answer = (given: Answer): void =>
    action.run(() => api('POST /chats/{chat}/questions/{id}', { chat, id, ...given }).then(focusComposer));
  const yes = (choice: 'once' | 'chat' | 'always', label: string): VNode => (
    <button
      type="button"
      class={`button ${choice === 'once' ? 'primary' : ''}`}
      disabled={!isArmed}
      onClick={() => answer({ choice, clearFlags })}
    >
      {label}
    </button>
  );
  const canSave = isOwner.value && saves.length > 0;
  return (
    <section class="approval" aria-label="Approval">
      <QuestionBody question={question}>
        {isOwner.value && subject.kind !== 'question' && (
          <label class="check">
            <input type="checkbox" onChange={({ currentTarget }) => setClearFlags(currentTarget.checked)} /> I have
            checked it: clear the flags with my yes
          </label>
        )}
      </QuestionBody>
      {canSave && (
        <p class="saves">
          “For this chat” and “Always” allow{' '}
          {saves.map((rule) => (
            <code>{oneLine(rule)}</code>
          ))}
        </p>
      )}
      <Failure error={action.error} />
      {subject.kind === 'question' ? (
        <Replies options={options} isArmed={isArmed} onReply={(message) => answer({ choice: 'reply', message })} />
      ) : (
        <div class="answers">
          {isOwner.value || !widens ? (
            yes('once', 'Allow once')
          ) : (
            <span class="muted">Only an owner can allow this.</span>
          )}
          {canSave && yes('chat', 'For this chat')}
          {canSave && yes('always', 'Always')}
          <Decline onDecline={(message) => answer({ choice: 'no', message })} />
        </div>
      )}
    </section>
  );
}
