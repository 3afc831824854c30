import type { CallToolResult } from '@modelcontextprotocol/server';
import { oneLine } from '../../base/terminal-text.ts';
import { errorResult, failureResult } from '../../relay/forwarding-server.ts';
import { MAX_MESSAGE_BYTES } from '../../relay/limits.ts';
import { type GrantSummary, type Job, plainCall } from '../../relay/protocol.ts';
import { redactValue } from '../../runtime/redaction.ts';
import type { Store } from '../../store/store-types.ts';
import type { Device, Pairing } from './identity.ts';
import { JobRecord, REMEMBERED_MS } from './job-record.ts';
import { asEnvelope, seal, unseal } from './link/envelope.ts';
import { linkMessage } from './link/invitation.ts';
import type { Owner, Sessions } from './sessions.ts';

const HARMLESS_TO_REPEAT = new Set(['read_file', 'list_files', 'search']);
/** Leaves room for sealing, which adds a third. */
const MAX_RESULT_BYTES = 0.7 * MAX_MESSAGE_BYTES;
const NOT_PAIRED = errorResult('denied: The device does not know this client. Ask the user to pair it again.');
const PRIVATE = errorResult('denied: This device takes only calls that are encrypted end to end, from `paddock link`.');
const EXPIRED = errorResult("denied: The call expired on its way, so it did not run. Check both machines' clocks.");

export interface WorkerOptions {
  readonly device: Device;
  readonly store: Store;
  readonly sessions: Sessions;
  readonly owner: Owner;
  /** Refuse every call that is not sealed. */
  readonly isPrivate: boolean;
}

/** Decides whether a job may run, by what the device itself has stored. It takes the relay's word for nothing else. */
export class Worker {
  readonly #options: WorkerOptions;
  readonly #record: JobRecord;

  constructor(options: WorkerOptions) {
    this.#options = options;
    this.#record = new JobRecord(options.store);
  }

  get hasBackgroundWork(): boolean {
    return this.#options.sessions.hasBackgroundWork;
  }

  tidy(): void {
    this.#record.prune();
  }

  /** Gives what to do with the relay's next list of grants. A pairing that is offered meanwhile is not in that list. */
  expectGrants(): (grants: readonly GrantSummary[]) => void {
    const { device, sessions } = this.#options;
    const before = device.pairings;
    return (grants) => {
      const standing = new Map(grants.map((grant) => [grant.id, grant]));
      for (const [id, pairing] of before) this.#reconcile(id, pairing, standing.get(id));
      const { pairings } = device;
      for (const grant of sessions.grants) if (!pairings.has(grant)) sessions.end(grant);
    };
  }

  async run(job: Job, signal: AbortSignal): Promise<object> {
    const pairing = this.#options.device.pairings.get(job.grant);
    if (pairing?.secret) return this.#runSealed(job, pairing, pairing.secret, signal);
    if (this.#options.isPrivate) return PRIVATE;
    const call = plainCall.safeParse(job.request).data;
    if (!pairing?.client || !call) return NOT_PAIRED;
    const isNew = HARMLESS_TO_REPEAT.has(call.name) || this.#record.begin(job.grant, job.id);
    if (!isNew) return failureResult('outcome_unknown');
    return bounded(await this.#options.sessions.call({ grant: job.grant, name: pairing.client }, call, signal));
  }

  async #runSealed({ grant, request }: Job, pairing: Pairing, secret: string, signal: AbortSignal): Promise<object> {
    const { device, sessions, owner } = this.#options;
    const sealed = asEnvelope(request);
    const peer = pairing.peer ?? (Date.now() < pairing.offeredUntil ? sealed?.sender : undefined);
    if (!sealed || !peer) return NOT_PAIRED;
    const channel = { own: device.sealingKey, peer, secret };
    const { id, expiresAt } = sealed;
    const message = linkMessage.safeParse(await unseal(channel, { id, expiresAt, direction: 'call' }, sealed)).data;
    // Read again, because another link may have been pinned, or this one revoked, while the call was being opened.
    const current = device.pairings.get(grant);
    if (!message || !current || (current.peer ?? peer) !== peer) {
      owner.tell('A call through the relay failed authentication, and was refused.');
      return NOT_PAIRED;
    }
    const reply = (result: object): Promise<object> => seal(channel, { id, expiresAt, direction: 'result' }, result);
    if ('hello' in message) {
      if (!current.peer) this.#announce(grant, { ...current, peer, client: message.hello });
      return reply({});
    }
    if (!current.client) return NOT_PAIRED;
    if (!this.#record.begin(grant, id)) return reply(failureResult('outcome_unknown'));
    // A call must expire before the record of it is pruned, or it could be replayed then.
    const timeLeft = expiresAt - Date.now();
    if (timeLeft <= 0 || timeLeft > REMEMBERED_MS / 2) return reply(EXPIRED);
    return reply(bounded(await sessions.call({ grant, name: current.client }, message.call, signal)));
  }

  #reconcile(id: string, pairing: Pairing, grant: GrantSummary | undefined): void {
    if (!grant) {
      this.#options.device.setPairing(id, undefined);
      if (pairing.client) this.#note(`No longer paired with ${pairing.client} [${id}].`);
    } else if (pairing.kind === 'hosted' && !pairing.client && grant.client) {
      this.#announce(id, { ...pairing, client: `${grant.client.name} (${grant.client.returnsTo})` });
    }
  }

  #announce(grant: string, pairing: Pairing & { client: string }): void {
    this.#options.device.setPairing(grant, pairing);
    this.#note(`Paired with ${pairing.client}. To revoke: paddock disconnect --client ${grant}`);
  }

  #note(message: string): void {
    const { store, owner, device } = this.#options;
    const text = redactValue(oneLine(message));
    store.timeline.append({ via: 'relay', name: device.relay }, { kind: 'note', text });
    owner.tell(text);
  }
}

function bounded(result: CallToolResult): CallToolResult {
  if (Buffer.byteLength(JSON.stringify(result)) <= MAX_RESULT_BYTES) return result;
  return errorResult('too_large: The call ran, but its result is too large for the relay.');
}
