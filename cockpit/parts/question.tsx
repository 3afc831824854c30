// The parts of a question that a chat and the inbox share.
import { submitted } from './form.tsx';
import { oneLine } from '../../src/base/terminal-text.ts';
import { counted } from '../../src/base/wording.ts';
import type { Question } from '../../src/protocol/questions.ts';
import { Plain } from '../text/plain.tsx';
import { Highlighted } from '../text/code.tsx';
import { Diff } from '../text/diff.tsx';
import { Badge, Callout, type WithChildren } from './basics.tsx';
import { Flag, Hand } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';

/** The second click of a double click must not approve the question that has just replaced the first. */
const ARMING_MS = 400;
/** More than this may not fit, and blank lines could push the part that matters out of sight. */
const FEW_LINES = 3;

/** `place` changes when the question moves under the pointer. */
export function useArming(place?: unknown): boolean {
  const [armedAt, setArmedAt] = useState<{ place: unknown } | undefined>(undefined);
  useEffect(() => {
    const timer = setTimeout(() => setArmedAt({ place }), ARMING_MS);
    return () => clearTimeout(timer);
  }, [place]);
  return armedAt !== undefined && armedAt.place === place;
}

/** `children` go with the flags. */
export function QuestionBody({
  question: { tool, subject, reasons, flags },
  children,
}: WithChildren & { readonly question: Pick<Question, 'tool' | 'subject' | 'reasons' | 'flags'> }): VNode {
  const lines = subject.text.trimEnd().split('\n').length;
  const titles = {
    question: 'A question for you',
    command: 'Allow this command?',
    diff: 'Allow this change?',
    input: `Allow ${oneLine(tool)}?`,
  };
  return (
    <div class="approval-body" tabIndex={0}>
      <h2>
        <Hand /> <span role="alert">{titles[subject.kind]}</span>
        {lines > FEW_LINES && <Badge>{counted(lines, 'line')}</Badge>}
      </h2>
      {reasons.length > 0 && (
        <ul class="reasons">
          {reasons.map((reason) => (
            <li>
              <Plain text={reason} />
            </li>
          ))}
        </ul>
      )}
      {flags.length > 0 && (
        <Callout tone="bad" icon={Flag}>
          <p>The model has read text that was aimed at it:</p>
          {flags.map(({ source, line, reason }) => (
            <p class="hint">{oneLine(`${source}:${line}: ${reason}`)}</p>
          ))}
          {children}
        </Callout>
      )}
      {subject.kind === 'question' ? (
        <p class="asked">
          <Plain text={subject.text} />
        </p>
      ) : (
        <div class="subject">
          {subject.kind === 'diff' ? (
            <Diff patch={subject.text} withHeaders />
          ) : (
            <pre>
              <Highlighted text={subject.text} language={subject.kind === 'command' ? 'bash' : 'json'} />
            </pre>
          )}
        </div>
      )}
    </div>
  );
}

export function Replies({
  options = [],
  isArmed,
  onReply,
}: {
  options?: readonly string[];
  isArmed: boolean;
  onReply: (text: string) => void;
}): VNode {
  return (
    <div class="answers">
      {options.map((option) => (
        <button type="button" class="button option" disabled={!isArmed} onClick={() => onReply(option)}>
          {oneLine(option)}
        </button>
      ))}
      <form onSubmit={submitted((field) => onReply(field('message')))}>
        <input name="message" aria-label="Your answer" placeholder="Your answer" autocomplete="off" required />
        <button type="submit" class="button primary">
          Answer
        </button>
      </form>
    </div>
  );
}

export function Decline({ onDecline }: { readonly onDecline: (message: string | undefined) => void }): VNode {
  return (
    <form onSubmit={submitted((field) => onDecline(field('message') || undefined))}>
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
  );
}
