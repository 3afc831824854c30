import { shorten } from '../../base/wording.ts';
import { makeVisible, oneLine } from '../../base/terminal-text.ts';
import { isRecord } from '../../base/json.ts';
import { diffContent, textContent } from './updates.ts';
import { type Answer, type Question, describeFlag } from '../../protocol/questions.ts';
import * as acp from '@agentclientprotocol/sdk';

interface Asking {
  readonly client: acp.AgentContext;
  readonly sessionId: string;
  readonly workspace: string;
  readonly hasForms: boolean;
  readonly signal: AbortSignal;
}

type Choice = readonly [name: string, kind: acp.PermissionOptionKind, answer: Answer];

/** An editor that fails to answer has allowed nothing. */
export function askEditor(question: Question, asking: Asking): Promise<Answer | undefined> {
  const asked = question.subject.kind === 'question' ? askInWords(question, asking) : askPermission(question, asking);
  return asked.catch(() => undefined);
}

function askPermission(question: Question, asking: Asking): Promise<Answer> {
  const saves = oneLine(question.saves.join(', '));
  const lasting: Choice[] = [
    [`Allow for this chat: ${saves}`, 'allow_always', { choice: 'chat' }],
    [`Always allow: ${saves}`, 'allow_always', { choice: 'always' }],
  ];
  return choose(
    question,
    [
      ['Allow once', 'allow_once', { choice: 'once' }],
      ...(saves ? lasting : []),
      ['Decline', 'reject_once', { choice: 'no' }],
    ],
    asking,
  );
}

async function askInWords(question: Question, asking: Asking): Promise<Answer | undefined> {
  const { subject, options = [], callId: toolCallId } = question;
  const { client, sessionId, hasForms, signal } = asking;
  if (options.length > 0) {
    const choices = options.map((message): Choice => [oneLine(message), 'allow_once', { choice: 'reply', message }]);
    return choose(
      question,
      [
        ...choices,
        ['None of these', 'reject_once', { choice: 'reply', message: 'None of these. Ask in your reply, and stop.' }],
      ],
      asking,
    );
  }
  if (!hasForms) return undefined;
  const response = await client.request(
    acp.methods.client.elicitation.create,
    {
      mode: 'form',
      sessionId,
      toolCallId,
      message: makeVisible(subject.text),
      requestedSchema: {
        type: 'object',
        properties: { answer: { type: 'string', title: 'Your answer' } },
        required: ['answer'],
      },
    },
    { cancellationSignal: signal },
  );
  const answer = response.action === 'accept' && isRecord(response.content) ? response.content.answer : undefined;
  return typeof answer === 'string' ? { choice: 'reply', message: answer } : { choice: 'no' };
}

async function choose(
  { callId, tool, subject, reasons, flags }: Question,
  choices: readonly Choice[],
  { client, sessionId, workspace, signal }: Asking,
): Promise<Answer> {
  const diffs =
    subject.kind === 'diff' ? diffContent(makeVisible(subject.text.replaceAll('\r\n', '\n')), workspace) : [];
  const why = [...reasons, ...flags.map((flag) => `Steering flag: ${describeFlag(flag)}`)].join('\n');
  const content = [...(diffs.length > 0 ? diffs : [textContent(subject.text)]), ...(why ? [textContent(why)] : [])];
  const title = oneLine(
    shorten(subject.kind === 'diff' ? `${tool}: ${reasons.join('; ')}` : `${tool}: ${subject.text}`),
  );
  const { outcome } = await client.request<acp.RequestPermissionResponse, acp.RequestPermissionRequest>(
    acp.methods.client.session.requestPermission,
    {
      sessionId,
      toolCall: { toolCallId: callId, title, content },
      options: choices.map(([name, kind], index) => ({ optionId: String(index), name, kind })),
    },
    { cancellationSignal: signal },
  );
  const chosen =
    outcome.outcome === 'selected' ? choices.find((_, index) => String(index) === outcome.optionId) : undefined;
  return chosen?.[2] ?? { choice: 'no' };
}
