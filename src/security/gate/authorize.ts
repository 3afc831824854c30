import { elaborateHosts } from './host-question.ts';
import type { Permit, Question } from '../../protocol/questions.ts';
import { formatDestination } from '../network/hosts.ts';
import type { Elaboration } from './approvals.ts';
import { contextOf } from './call-context.ts';
import type { Call } from './gate-types.ts';
import { type Plan, commandOf } from './plan.ts';
import { CallTraffic } from './traffic.ts';

/** Asks the user where the decision says so, and throws a `Refusal` unless the call may go ahead. */
export async function authorize(call: Call, plan: Plan): Promise<CallTraffic> {
  const { request, options, guards } = call;
  const { tool, input, effects, declared, decision } = plan;
  const command = commandOf(plan);
  const subject = subjectOf(plan);
  const elaborate = (permits: readonly Permit[]): Promise<Elaboration> => elaborateHosts(permits, guards, subject.text);
  const about = { callId: request.id, tool: tool.name, elaborate: command === undefined ? undefined : elaborate };
  const traffic = new CallTraffic(guards.approvals, {
    ...about,
    subject,
    options,
    environment: guards.settings.last.environment,
  });
  // A preview, or its failure, would tell of a file that nobody has yet allowed to be read.
  const isOutside = [...plan.locations.values()].some(({ zone }) => zone === 'outside');
  const exactSubject = async (): Promise<Question['subject']> =>
    tool.preview && !isOutside
      ? { kind: 'diff', text: await tool.preview(input, contextOf(call, plan, traffic)) }
      : subject;

  if (decision.verdict !== 'deny') guards.screening.warnOfCredentials(declared);
  const onApproval = (permits: readonly Permit[]): void => traffic.approve(permits);
  await guards.approvals.enforce(decision, { ...about, effects, onApproval, subject: exactSubject }, options);
  for (const effect of effects) {
    if (effect.kind === 'connect') traffic.hosts.push(formatDestination(effect.destination));
  }
  options.signal.throwIfAborted();
  return traffic;
}

/** For a call that is allowed, when it turns out that no checkpoint can be taken. */
export function authorizeWithoutUndo(
  { request, options, guards: { approvals } }: Call,
  plan: Plan,
  reason: string,
): Promise<void> {
  const effects = [{ kind: 'unrecorded', reason } as const];
  const subject = (): Promise<Question['subject']> => Promise.resolve(subjectOf(plan));
  return approvals.enforce(
    approvals.decide(effects),
    { callId: request.id, tool: plan.tool.name, effects, subject },
    options,
  );
}

function subjectOf(plan: Plan): Question['subject'] {
  const command = commandOf(plan);
  return command === undefined
    ? { kind: 'input', text: JSON.stringify(plan.input, null, 2) }
    : { kind: 'command', text: command };
}
