import type { ElicitRequestFormParams, ElicitResult } from '@modelcontextprotocol/server';
import { makeVisible } from '../../base/terminal-text.ts';
import type { Answer, Question } from '../../protocol/questions.ts';

/** A question that stands keeps later ones waiting, and a client may never come back to it. */
export const QUESTION_LIFETIME_MS = 5 * 60_000;

export type Reply = Pick<ElicitResult, 'action'> & { readonly content?: Readonly<Record<string, unknown>> };

/** Resolves to `undefined` when no answer came. */
export type Elicit = (form: ElicitRequestFormParams, signal: AbortSignal) => Promise<Reply | undefined>;

/** `question` must have been redacted, because the client sees it. */
export function formOf({ tool, reasons, subject, flags, saves }: Question): ElicitRequestFormParams {
  const message = [
    `Allow ${tool}? Paddock asks because ${reasons.join('; ')}.`,
    ...flags.map(({ source, line, reason }) => `Steering flag at ${source}:${line}: ${reason}`),
    subject.text,
  ].join('\n\n');
  const allow = {
    type: 'string' as const,
    title: 'Allow',
    description: `"session" and "always" remember: ${makeVisible(saves.join(', '))}`,
    enum: ['once', 'session', 'always'],
    default: 'once',
  };
  return {
    message: makeVisible(message),
    requestedSchema: { type: 'object', properties: saves.length > 0 ? { allow } : {} },
  };
}

export function answerOf({ action, content }: Reply): Answer {
  if (action !== 'accept') return { choice: 'no' };
  if (content?.allow === 'always') return { choice: 'always' };
  return { choice: content?.allow === 'session' ? 'chat' : 'once' };
}
