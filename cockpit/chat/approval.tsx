import { Flag, Hand } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { oneLine } from '../../src/base/terminal-text.ts';
import { counted } from '../../src/base/wording.ts';
import type { ChatStatus } from '../../src/protocol/chat.ts';
import type { Answer } from '../../src/protocol/questions.ts';
import { api } from '../api.ts';
import { Badge, Callout, Failure } from '../parts/basics.tsx';
import { submitted } from '../parts/form.tsx';
import { isOwner } from '../state/app-state.ts';
import { useAction } from '../state/hooks.ts';
import { Highlighted } from '../text/code.tsx';
import { Diff } from '../text/diff.tsx';
import { Plain } from '../text/plain.tsx';
import { focusComposer } from './composer.tsx';

/** The second click of a double click must not approve the question that has just replaced the first. */
const ARMING_MS = 400;
/** More than this may not fit, and blank lines could push the part that matters out of sight. */
const FEW_LINES = 3;

interface ApprovalProps {
  readonly chat: string;
  readonly question: NonNullable<ChatStatus['question']>;
}

export function Approval({ chat, question }: ApprovalProps): VNode {
  const { id, tool, subject, reasons, flags, saves, widens } = question;
  const [isArmed, setArmed] = useState(false);
  const [clearFlags, setClearFlags] = useState(false);
  const action = useAction();
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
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
  const lines = subject.text.trimEnd().split('\n').length;
  const canSave = isOwner.value && saves.length > 0;
  const titles = {
    question: 'A question for you',
    command: 'Allow this command?',
    diff: 'Allow this change?',
    input: `Allow ${oneLine(tool)}?`,
  };

  return (
    <section class="approval" aria-label="Approval">
      <div class="approval-body" tabIndex={0}>
        <h2>
          <Hand /> <span role="alert">{titles[subject.kind]}</span>
          {lines > FEW_LINES && <Badge>{counted(lines, 'line')}</Badge>}
        </h2>
        <ul class="reasons">
          {reasons.map((reason) => (
            <li>
              <Plain text={reason} />
            </li>
          ))}
        </ul>
        {flags.length > 0 && (
          <Callout tone="bad" icon={Flag}>
            <p>The model has read text that was aimed at it:</p>
            {flags.map(({ source, line, reason }) => (
              <p class="hint">{oneLine(`${source}:${line}: ${reason}`)}</p>
            ))}
            {isOwner.value && (
              <label class="check">
                <input type="checkbox" onChange={({ currentTarget }) => setClearFlags(currentTarget.checked)} /> I have
                checked it: clear the flags with my yes
              </label>
            )}
          </Callout>
        )}
        <div class="subject">
          {subject.kind === 'diff' ? (
            <Diff patch={subject.text} withHeaders />
          ) : (
            <pre>
              <Highlighted text={subject.text} language={subject.kind === 'command' ? 'bash' : 'json'} />
            </pre>
          )}
        </div>
      </div>
      {canSave && (
        <p class="saves">
          “For this chat” and “Always” allow{' '}
          {saves.map((rule) => (
            <code>{oneLine(rule)}</code>
          ))}
        </p>
      )}
      <Failure error={action.error} />
      <div class="answers">
        {isOwner.value || !widens ? (
          yes('once', 'Allow once')
        ) : (
          <span class="muted">Only an owner can allow this.</span>
        )}
        {canSave && yes('chat', 'For this chat')}
        {canSave && yes('always', 'Always')}
        <form onSubmit={submitted((field) => answer({ choice: 'no', message: field('message') || undefined }))}>
          <input
            name="message"
            aria-label="A word to the model"
            placeholder="Or say what to do instead"
            autocomplete="off"
          />
          <button type="submit" class="button">
            Decline
          </button>
        </form>
      </div>
    </section>
  );
}
