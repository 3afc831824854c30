import { valuesOf } from '../policy/permits.ts';
import { isRuledOut, isTightened } from '../policy/decide.ts';
import { createNetwork } from '../network/index.ts';
import { allowanceOf, outsidePaths } from './resolve.ts';
import type { ToolContext } from './tool-context.ts';
import type { Plan } from './plan.ts';
import { CallTraffic } from './traffic.ts';
import type { Call } from './gate-types.ts';

/** All that a tool gets. Its paths are pinned to the places that were judged. */
export function contextOf({ request, guards, options }: Call, plan: Plan, traffic: CallTraffic): ToolContext {
  const { effects, locations, tool, isPlainRead } = plan;
  const { scope, settings, workspace, processes, redactor, approvals } = guards;
  const { environment } = settings.last;
  // A call that waited for an answer, a hook or a checkpoint may meet another policy than it was planned under.
  const policy = isPlainRead ? plan.policy : approvals.policy();
  const hosts = [...traffic.hosts, ...valuesOf(policy.permits, 'host')];
  return {
    callId: request.id,
    ask: (text, suggested) =>
      approvals.consult(
        { callId: request.id, tool: tool.name, subject: { kind: 'question', text }, options: suggested },
        options,
      ),
    scope,
    environment,
    processes,
    redactor,
    mode: policy.mode,
    workspace: workspace.pinned(locations, (location, use) => !isRuledOut(location, use, policy), {
      approved: outsidePaths(effects),
      isJustLocated: isPlainRead,
    }),
    network: createNetwork({
      environment,
      authorize: (destination) => traffic.authorize(destination).then(() => guards.reached.note(destination)),
    }),
    allowance: {
      ...allowanceOf(effects),
      hosts,
      secrets: [...traffic.secrets, ...valuesOf(policy.permits, 'secret')],
      grantsReadOnly: policy.mode === 'plan' || isTightened(policy),
    },
    maxBytes: options.maxBytes,
    signal: options.signal,
    takeWaitedMs: () => traffic.takeWaitedMs(),
    progress: options.onProgress ?? (() => undefined),
  };
}
