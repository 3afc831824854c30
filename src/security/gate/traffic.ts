import { uptimeMs } from '../../base/clock.ts';
import { isInstall, servesFor } from '../network/registries.ts';
import type { Environment } from '../../config/folders.ts';
import { Refusal } from '../../base/errors.ts';
import type { Refused } from '../../protocol/calls.ts';
import type { Permit, Question } from '../../protocol/questions.ts';
import { formatDestination, grantCovers } from '../network/hosts.ts';
import type { Destination } from '../network/network-types.ts';
import { isTightened } from '../policy/decide.ts';
import { valuesOf } from '../policy/permits.ts';
import type { Approvals, Elaboration, ApprovalRequest } from './approvals.ts';
import type { CallOptions } from './gate-types.ts';

/** A call in progress that may open connections. It holds the answers that the user gave for this call alone. */
export class CallTraffic {
  readonly hosts: string[] = [];
  readonly secrets: string[] = [];
  /** Hosts that the user approved for an install. */
  readonly #registries: string[] = [];
  #waitedMs = 0;
  readonly #verdicts = new Map<string, Promise<void>>();
  readonly #approvals: Approvals;
  readonly #context: CallTrafficContext;

  constructor(approvals: Approvals, context: CallTrafficContext) {
    this.#approvals = approvals;
    this.#context = context;
  }

  approve(permits: readonly Permit[]): void {
    this.hosts.push(...valuesOf(permits, 'host'));
    this.secrets.push(...valuesOf(permits, 'secret'));
    if (isInstall(this.#context.subject.text)) this.#registries.push(...valuesOf(permits, 'host'));
  }

  /** Waits until no question is open, and gives the time spent on questions since the last call. */
  async takeWaitedMs(): Promise<number> {
    await Promise.allSettled(this.#verdicts.values());
    const waited = this.#waitedMs;
    this.#waitedMs = 0;
    return waited;
  }

  covers(destination: Destination): boolean {
    return this.hosts.some((host) => grantCovers(host, destination));
  }

  /** A package manager opens many connections at once, and they all share one question and its answer. */
  authorize(destination: Destination): Promise<void> {
    const name = formatDestination(destination);
    const verdict = this.#verdicts.get(name) ?? this.#request(destination);
    this.#verdicts.set(name, verdict);
    return verdict;
  }

  async #request(destination: Destination): Promise<void> {
    const { callId, tool, subject, options, elaborate } = this.#context;
    const effects = [{ kind: 'connect', destination } as const];
    if (this.covers(destination)) return;
    const isFlagged = this.#approvals.policy().flagged;
    if (!isFlagged && (await servesFor(this.#registries, destination, this.#context.environment))) {
      return void this.hosts.push(formatDestination(destination));
    }
    const askedAt = uptimeMs();
    const request: ApprovalRequest = {
      callId,
      tool,
      effects,
      elaborate,
      subject: () => Promise.resolve(subject),
      isSettled: () => this.covers(destination),
      onApproval: (permits) => this.approve(permits),
    };
    await this.#approvals.enforce(this.#approvals.decide(effects), request, options).finally(() => {
      this.#waitedMs = Math.max(this.#waitedMs, uptimeMs() - askedAt);
    });
  }
}

export interface CallTrafficContext {
  readonly callId: string;
  readonly tool: string;
  readonly subject: Question['subject'];
  readonly options: CallOptions;
  readonly environment: Environment;
  readonly elaborate?: (permits: readonly Permit[]) => Promise<Elaboration>;
}

/** Decides on the connections that commands make. A chat's commands share one proxy, and so their approvals. */
export class CommandTraffic {
  readonly #approvals: Approvals;
  readonly #onRefusal: (refused: Refused) => void;
  readonly #running = new Set<CallTraffic>();
  /** Hosts that were approved for a command which went on in the background. */
  #lingering: string[] = [];
  #lingeringSecrets: string[] = [];
  /** Lasts for one synchronous run: the start of a command asks several times. */
  #permittedSecrets: string[] | undefined;

  constructor(approvals: Approvals, onRefusal: (refused: Refused) => void) {
    this.#approvals = approvals;
    this.#onRefusal = onRefusal;
  }

  /** The secrets that are granted now, beyond the settings. */
  get secrets(): string[] {
    const once = [...this.#running].flatMap(({ secrets }) => secrets);
    if (!this.#permittedSecrets) queueMicrotask(() => (this.#permittedSecrets = undefined));
    this.#permittedSecrets ??= valuesOf(this.#approvals.policy().permits, 'secret');
    return [...once, ...this.#lingeringSecrets, ...this.#permittedSecrets];
  }

  async during<T>(callTraffic: CallTraffic, work: () => Promise<T>, inBackground: () => boolean): Promise<T> {
    this.#running.add(callTraffic);
    try {
      return await work();
    } finally {
      this.#running.delete(callTraffic);
      if (inBackground()) {
        this.#lingering.push(...callTraffic.hosts);
        this.#lingeringSecrets.push(...callTraffic.secrets);
      }
    }
  }

  /** Ends every approval that was given once. */
  forgetApprovals(): void {
    this.backgroundEnded();
    for (const { hosts, secrets } of this.#running) hosts.length = secrets.length = 0;
  }

  backgroundEnded(): void {
    this.#lingering = [];
    this.#lingeringSecrets = [];
  }

  async authorize(destination: Destination): Promise<void> {
    try {
      await this.#judge(destination);
    } catch (error) {
      if (error instanceof Refusal) {
        this.#onRefusal({ code: error.code, what: `Connect to ${formatDestination(destination)}` });
      }
      throw error;
    }
  }

  async #judge(destination: Destination): Promise<void> {
    const running = [...this.#running];
    if (running.some((callTraffic) => callTraffic.covers(destination))) return;
    if (isTightened(this.#approvals.policy())) {
      throw new Refusal(
        'denied',
        'The network is closed while a steering flag stands. The user can clear it with `paddock flags clear`.',
      );
    }
    if (this.#lingering.some((host) => grantCovers(host, destination))) return;
    if (this.#approvals.decide([{ kind: 'connect', destination }]).verdict === 'allow') return;
    const latest = running.at(-1);
    if (latest) return latest.authorize(destination);
    throw new Refusal(
      'approval_required',
      `${formatDestination(destination)} was not granted. Ask for it in permissions.hosts.`,
    );
  }
}
