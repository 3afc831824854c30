import { Refusal, messageOf } from '../../base/errors.ts';
import type { TimelineEvent } from '../../store/store-types.ts';
import { reasonsOf } from '../policy/decide.ts';
import { clipRedacted } from '../secrets/compose.ts';
import { authorize } from './authorize.ts';
import type { TurnRecorder } from './checkpointer.ts';
import { execute } from './execute.ts';
import type { Call, CallResult } from './gate-types.ts';
import type { Plan } from './plan.ts';
import { present, textOf } from './present.ts';

const SUMMARY_BYTES = 400;

/** The stages of every call, whoever makes it. It rejects only when the call cannot be recorded. */
export async function runCall(call: Call, makePlan: () => Promise<Plan>, recorder: TurnRecorder): Promise<CallResult> {
  const plan = await orRefusal(call, makePlan);
  if (plan instanceof Refusal) return recordResult(call, beginningOf(call, plan), present(call, plan));
  // Before anything runs, so that a crash leaves a call without a result rather than an effect without a call.
  // A plain read has no effect until its result leaves, and then one record says all that there is to say.
  if (!plan.isPlainRead) call.guards.memory.commit(appending(call, beginningOf(call, plan)));
  const outcome = await orRefusal(call, async () => {
    const hooks = plan.isPlainRead ? undefined : call.hooks;
    const { plan: heard, notes } = await hearHooks({ ...call, hooks }, plan);
    const traffic = await authorize(call, heard);
    // A power cut must not leave an effect without its record either.
    if (!plan.tool.readOnly || traffic.hosts.length > 0) call.guards.store.flush();
    const output = await execute(call, plan, traffic, recorder);
    const more = [...notes, ...((await hooks?.after(plan, output, call.options.signal)) ?? [])];
    return more.length > 0 ? { ...output, notes: [...(output.notes ?? []), ...more] } : output;
  });
  const result = present(call, outcome, plan);
  if (!plan.isPlainRead) return recordResult(call, [], result);
  if (result.record.code !== 'ok') return recordResult(call, [callEvent(call)], result);
  recordEnd(call, [{ ...callEvent(call), summary: summaryOf(result) }]);
  return result;
}

async function hearHooks(
  { hooks, options, guards }: Call,
  plan: Plan,
): Promise<{ plan: Plan; notes: readonly string[] }> {
  if (!hooks || plan.decision.verdict === 'deny') return { plan, notes: [] };
  const { block, ask, notes } = await hooks.before(plan, options.signal);
  options.signal.throwIfAborted();
  if (block !== undefined) throw new Refusal('denied', block);
  if (ask === undefined) return { plan, notes };
  const effects = [...plan.effects, { kind: 'doubted', reason: ask } as const];
  return { notes, plan: { ...plan, effects, decision: guards.approvals.decide(effects, options) } };
}

function callEvent({ request: { id, name: tool, input }, guards }: Call): Extract<TimelineEvent, { kind: 'call' }> {
  return { kind: 'call', ...guards.redactor.value({ id, tool, input }) };
}

function beginningOf(call: Call, plan: Plan | Refusal): TimelineEvent[] {
  const called = callEvent(call);
  const [verdict, reason] =
    plan instanceof Refusal
      ? ['deny' as const, plan.code]
      : [plan.decision.verdict, reasonsOf(plan.decision).join('; ')];
  return [called, { kind: 'decision', id: called.id, verdict, reason: call.guards.redactor.text(reason) }];
}

function summaryOf(result: CallResult): string {
  return clipRedacted(textOf(result.record), SUMMARY_BYTES, 'ends');
}

function recordResult(call: Call, unrecorded: readonly TimelineEvent[], result: CallResult): CallResult {
  const { id, code, command } = result.record;
  recordEnd(call, [...unrecorded, { kind: 'result', id, code, status: command?.status, summary: summaryOf(result) }]);
  return result;
}

function recordEnd(call: Call, events: readonly TimelineEvent[]): void {
  const { memory } = call.guards;
  if (call.options.isCommittedByCaller) memory.postpone(appending(call, events));
  else memory.commit(appending(call, events));
}

function appending({ guards: { store, chat }, options }: Call, events: readonly TimelineEvent[]): () => void {
  return () => store.timeline.append(options.actor, events, chat);
}

async function orRefusal<T>({ options }: Call, stage: () => Promise<T>): Promise<T | Refusal> {
  try {
    return await stage();
  } catch (error) {
    if (error instanceof Refusal) return error;
    if (options.signal.aborted) return new Refusal('interrupted', 'The call was stopped before it finished.');
    return new Refusal('failed', messageOf(error));
  }
}
