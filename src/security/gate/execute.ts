import { contextOf } from './call-context.ts';
import { authorizeWithoutUndo } from './authorize.ts';
import type { TurnRecorder } from './checkpointer.ts';
import type { Call } from './gate-types.ts';
import type { Plan } from './plan.ts';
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
  const recording = { signal, withoutCheckpoint: (reason: string) => authorizeWithoutUndo(call, plan, reason) };
  if (plan.effects.some(({ kind }) => kind === 'run' || kind === 'input' || kind === 'mcp')) {
    const run = (): Promise<ToolOutput> => guards.traffic.during(traffic, work, () => guards.processes.running > 0);
    const isUnseen = plan.effects.some(({ kind }) => kind === 'mcp' || kind === 'unconfine');
    // In plan mode a command can change nothing, so it needs no checkpoint.
    if (!isUnseen && guards.approvals.policy().mode === 'plan' && plan.effects.some(({ kind }) => kind === 'run')) {
      return run();
    }
    return recorder.around(isUnseen ? 'anything' : 'confined', run, recording);
  }
  const written = plan.effects.flatMap((effect) => (effect.kind === 'write' ? [effect.location] : []));
  if (written.length === 0) return work();
  const paths = written.map(({ absolute }) => absolute);
  const output = await recorder.around(paths, work, recording);
  for (const { absolute, isProtected } of written) if (isProtected) guards.protection.accept(absolute);
  for (const effect of plan.declared) {
    const [from, to] =
      effect.kind === 'write' ? [effect.from ?? '', effect.path].map((name) => plan.locations.get(name)) : [];
    if (from && to) guards.standIns.catalogue.carry(from.absolute, to.absolute);
  }
  return output;
}
