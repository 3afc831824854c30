import { createNetwork } from '../network/index.ts';
import { isRuledOut, isTightened } from '../policy/decide.ts';
import { valuesOf } from '../policy/permits.ts';
import type { TurnRecorder } from './checkpointer.ts';
import type { Call } from './gate-types.ts';
import type { Plan } from './plan.ts';
import { allowanceOf, outsidePaths } from './resolve.ts';
import type { ToolContext } from './tool-context.ts';
import type { ToolOutput } from './tool.ts';
import type { CallTraffic } from './traffic.ts';

/** Runs the tool, under a checkpoint of whatever it may change. */
export async function execute(
  call: Call,
  plan: Plan,
  traffic: CallTraffic,
  recorder: TurnRecorder,
): Promise<ToolOutput> {
  const { guards } = call;
  const { signal } = call.options;
  const work = async (): Promise<ToolOutput> => {
    signal.throwIfAborted();
    return plan.tool.execute(plan.input, contextOf(call, plan, traffic));
  };
  if (plan.effects.some(({ kind }) => kind === 'run' || kind === 'input' || kind === 'mcp')) {
    return recorder.around(
      'anything',
      () => guards.traffic.during(traffic, work, () => guards.processes.running > 0),
      signal,
    );
  }
  const written = plan.effects.flatMap((effect) => (effect.kind === 'write' ? [effect.location] : []));
  if (written.length === 0) return work();
  const paths = written.map(({ absolute }) => absolute);
  const output = await recorder.around(paths, work, signal);
  for (const { absolute, isProtected } of written) if (isProtected) guards.protection.accept(absolute);
  return output;
}

/** All that a tool gets. Its paths are pinned to the places that were judged. */
export function contextOf({ guards, options }: Call, plan: Plan, traffic: CallTraffic): ToolContext {
  const { effects, locations, tool, decision } = plan;
  const { scope, settings, workspace, processes, redactor, approvals } = guards;
  const { environment } = settings.last;
  // A call that waited for an answer or a checkpoint may meet another policy than it was planned under.
  const policy = tool.readOnly && decision.verdict === 'allow' ? plan.policy : approvals.policy();
  const hosts = [...traffic.hosts, ...valuesOf(policy.permits, 'host')];
  return {
    scope,
    environment,
    processes,
    redactor,
    mode: policy.mode,
    workspace: workspace.pinned(
      locations,
      (location, use) => !isRuledOut(location, use, policy),
      outsidePaths(effects),
    ),
    network: createNetwork({ environment, authorize: (destination) => traffic.authorize(destination) }),
    allowance: { ...allowanceOf(effects), hosts, grantsReadOnly: policy.mode === 'plan' || isTightened(policy) },
    maxBytes: options.maxBytes,
    signal: options.signal,
    progress: options.onProgress ?? (() => undefined),
  };
}
