import { Refusal, messageOf } from '../../base/errors.ts';
import type { Question } from '../../protocol/questions.ts';
import type { TimelineEvent } from '../../store/store-types.ts';
import type { TurnRecorder } from '../../undo/checkpoint-types.ts';
import { formatDestination } from '../network/hosts.ts';
import { createNetwork } from '../network/index.ts';
import { type Decision, type Permit, type Policy, isRuledOut, isTightened } from '../policy/decide.ts';
import { valuesOf } from '../policy/permits.ts';
import { clipRedacted, joinRedacted } from '../secrets/compose.ts';
import { type Elaboration, reasonsOf } from './approvals.ts';
import type { GateParts } from './gate-parts.ts';
import type { CallOptions, CallRequest, CallResult } from './gate-types.ts';
import { type Resolution, allowanceOf, resolveEffects } from './resolve.ts';
import type { ToolContext } from './tool-context.ts';
import { type Effect, MAX_RESULT_BYTES, type Tool, type ToolOutput } from './tool.ts';
import { CallTraffic, elaborateHosts } from './traffic.ts';
import { type ValidCall, validate } from './validate.ts';

const SUMMARY_BYTES = 400;

/** What a call can do to files: read or write those that it names, or start a program that can do anything. */
export type CallReach = 'reads' | 'writes' | 'confined' | 'unconfined';

export interface CallParts extends GateParts {
  readonly tools: ReadonlyMap<string, Tool>;
  readonly recorder: TurnRecorder;
  learnSecretFiles(reach: CallReach): void;
}

interface Plan extends ValidCall, Resolution {
  readonly declared: readonly Effect[];
  readonly policy: Policy;
  readonly decision: Decision;
}

/** One call's way through the gate: validate, resolve, decide, ask, checkpoint, execute, scan, redact, bound, record. */
export class Call {
  readonly #parts: CallParts;
  readonly #request: CallRequest;
  readonly #options: CallOptions;
  readonly #maxBytes: number;

  constructor(parts: CallParts, request: CallRequest, options: CallOptions) {
    this.#parts = parts;
    this.#request = request;
    this.#options = options;
    this.#maxBytes = Math.min(options.maxBytes ?? MAX_RESULT_BYTES, MAX_RESULT_BYTES);
  }

  async run(): Promise<CallResult> {
    const { redactor } = this.#parts;
    const plan = await this.#plan().catch((error: unknown) => this.#asRefusal(error));
    const id = redactor.text(this.#request.id);
    const tool = redactor.text(this.#request.name);
    const { verdict, reason } =
      plan instanceof Refusal
        ? { verdict: 'deny' as const, reason: plan.code }
        : { verdict: plan.decision.verdict, reason: reasonsOf(plan.decision).join('; ') };
    // Before anything runs, so that a crash leaves a call without a result rather than an effect without a call.
    this.#record(
      { kind: 'call', id, tool, input: redactor.value(this.#request.input) },
      { kind: 'decision', id, verdict, reason: redactor.text(reason) },
    );

    const outcome =
      plan instanceof Refusal ? plan : await this.#carryOut(plan).catch((error: unknown) => this.#asRefusal(error));
    const result = this.#present(outcome, plan instanceof Refusal ? undefined : plan);
    this.#record({ kind: 'result', id, code: result.code, summary: clipRedacted(result.text, SUMMARY_BYTES, 'ends') });
    return result;
  }

  async #plan(): Promise<Plan> {
    const { tools, approvals, settings, workspace, sandbox, learnSecretFiles } = this.#parts;
    this.#options.signal.throwIfAborted();
    const { tool, input } = validate(this.#request, tools);
    const declared = tool.effects(input);
    learnSecretFiles(reachOf(tool, declared, sandbox.tier !== 'off'));
    const resolution = await resolveEffects(declared, input, {
      ...this.#parts,
      scope: settings.scope,
      boundary: workspace.boundary,
    });
    const policy = approvals.policy();
    const decision = approvals.decide(resolution.effects, this.#options, policy);
    return { tool, input, declared, ...resolution, policy, decision };
  }

  async #carryOut(plan: Plan): Promise<ToolOutput> {
    const { approvals, screening, settings, protection } = this.#parts;
    const { tool, input, effects, declared, decision } = plan;
    const command = declared.find((effect) => effect.kind === 'run')?.command;
    const subject: Question['subject'] =
      command === undefined
        ? { kind: 'input', text: JSON.stringify(input, null, 2) }
        : { kind: 'command', text: command };
    const elaborate =
      command === undefined
        ? undefined
        : (permits: readonly Permit[]): Promise<Elaboration> =>
            elaborateHosts(permits, settings.scope.workspace, protection);
    const about = { callId: this.#request.id, tool: tool.name, elaborate };
    const callTraffic = new CallTraffic(approvals, { ...about, subject, options: this.#options });
    const exactSubject = async (): Promise<Question['subject']> =>
      tool.preview ? { kind: 'diff', text: await tool.preview(input, this.#context(plan, callTraffic)) } : subject;

    if (decision.verdict !== 'deny') screening.warnOfCredentials(declared);
    const onApproval = (permits: readonly Permit[]): void => callTraffic.approve(permits);
    await approvals.enforce(decision, { ...about, effects, onApproval, subject: exactSubject }, this.#options);
    const named = effects.flatMap((effect) =>
      effect.kind === 'connect' ? [formatDestination(effect.destination)] : [],
    );
    callTraffic.hosts.push(...named);
    this.#options.signal.throwIfAborted();
    // A power cut must not leave an effect without its record.
    const recorded = !tool.readOnly || named.length > 0 ? this.#parts.store.flushAside() : undefined;
    // The checkpoint may fail first, and then nobody waits for this.
    recorded?.catch(() => {});
    return this.#execute(plan, callTraffic, recorded);
  }

  /** While the record is on its way to the disk, the checkpoint is taken and the sandbox prepared. */
  async #execute(plan: Plan, callTraffic: CallTraffic, recorded: Promise<void> | undefined): Promise<ToolOutput> {
    const { recorder, traffic, processes, protection } = this.#parts;
    const { signal } = this.#options;
    const work = async (): Promise<ToolOutput> => {
      const onlyRuns = plan.declared.length > 0 && plan.declared.every(({ kind }) => kind === 'run');
      if (recorded && !onlyRuns) await recorded;
      signal.throwIfAborted();
      const context = this.#context(plan, callTraffic);
      return plan.tool.execute(plan.input, recorded ? { ...context, processes: processes.after(recorded) } : context);
    };
    if (plan.effects.some(({ kind }) => kind === 'run' || kind === 'input' || kind === 'mcp')) {
      return recorder.around('anything', () => traffic.during(callTraffic, work, () => processes.running > 0), signal);
    }
    const written = plan.effects.flatMap((effect) => (effect.kind === 'write' ? [effect.location] : []));
    if (written.length === 0) return work();
    const output = await recorder.around(
      written.map(({ absolute }) => absolute),
      work,
      signal,
    );
    for (const { absolute, isProtected } of written) if (isProtected) protection.accept(absolute);
    return output;
  }

  #context(plan: Plan, callTraffic: CallTraffic): ToolContext {
    const { effects, locations, tool, decision } = plan;
    const { settings, workspace, processes, redactor, approvals } = this.#parts;
    const { scope, environment } = settings;
    // A call that waited for an answer or a checkpoint may meet another policy than it was planned under.
    const policy = tool.readOnly && decision.verdict === 'allow' ? plan.policy : approvals.policy();
    const hosts = [...callTraffic.hosts, ...valuesOf(policy.permits, 'host')];
    return {
      scope,
      environment,
      processes,
      redactor,
      workspace: workspace.pinned(locations, (location, use) => !isRuledOut(location, use, policy)),
      network: createNetwork({ environment, authorize: (destination) => callTraffic.authorize(destination) }),
      workspaceAccess: policy.mode === 'plan' ? 'read' : 'write',
      allowance: { ...allowanceOf(effects), hosts, grantsReadOnly: policy.mode === 'plan' || isTightened(policy) },
      maxBytes: this.#maxBytes,
      signal: this.#options.signal,
      progress: this.#options.onProgress ?? (() => {}),
    };
  }

  #present(outcome: ToolOutput | Refusal, plan: Plan | undefined): CallResult {
    const { redactor, screening } = this.#parts;
    const code = outcome instanceof Refusal ? outcome.code : 'ok';
    // A refusal can carry outside text too: a command's output so far, or the lines near a failed match.
    const output: ToolOutput = outcome instanceof Refusal ? { text: `${code}: ${outcome.message}` } : outcome;
    const redacted = redactor.text(output.text);
    const locations = [...(plan?.locations.values() ?? [])];
    const source =
      plan?.declared.find((effect) => effect.kind === 'run')?.command ?? locations[0]?.shown ?? this.#request.name;
    const isOwnWords = code === 'denied' || code === 'approval_required';
    const flags = isOwnWords ? [] : screening.scan(output.passages ?? [{ source, firstLine: 1, text: redacted }]);
    const warning = flags.length > 0 ? [screening.warning(flags)] : [];
    // A refusal must start with its code.
    const parts = code === 'ok' ? [...warning, redacted] : [redacted, ...warning];
    return {
      code,
      flags,
      text: clipRedacted(joinRedacted(parts), this.#maxBytes, 'ends'),
      data: output.data && redactor.value(output.data),
      diff: output.diff === undefined ? undefined : clipRedacted(redactor.text(output.diff), MAX_RESULT_BYTES, 'head'),
      images: output.images,
      touched: locations.filter(({ zone }) => zone === 'workspace').map(({ absolute }) => absolute),
    };
  }

  #record(...events: TimelineEvent[]): void {
    const { memory, store, chat } = this.#parts;
    memory.commit(() => store.timeline.append(this.#options.actor, events, chat.id));
  }

  #asRefusal(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    if (this.#options.signal.aborted) return new Refusal('interrupted', 'The call was stopped before it finished.');
    return new Refusal('failed', messageOf(error));
  }
}

function reachOf(tool: Tool, effects: readonly Effect[], hasSandbox: boolean): CallReach {
  if (tool.readOnly) return 'reads';
  if (effects.length > 0 && effects.every(({ kind }) => kind === 'read' || kind === 'write')) return 'writes';
  const isConfined = hasSandbox && effects.some((effect) => effect.kind === 'run' && !effect.permissions?.unconfined);
  return isConfined ? 'confined' : 'unconfined';
}
