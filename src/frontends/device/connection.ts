import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { createParser } from 'eventsource-parser';
import { messageOf, systemCode } from '../../base/errors.ts';
import { failureResult } from '../../relay/forwarding-server.ts';
import { DEFAULT_LIMITS, MAX_FORM_BYTES, SECOND } from '../../relay/limits.ts';
import { type Job, ROUTES, resultReply, syncReply } from '../../relay/protocol.ts';
import { type RelayClient, backOff, pause, persist } from './relay-client.ts';
import type { Owner } from './sessions.ts';
import type { Worker } from './worker.ts';

const MAX_JOBS_AT_ONCE = 128;
const SHORTEST_HEARTBEAT_MS = 100;
const MISSED_BEATS = 3;
/** On Ctrl-C, the time for the stopped calls' results to leave. */
const FAREWELL_MS = 3 * SECOND;

export interface ConnectionOptions {
  readonly client: RelayClient;
  readonly worker: Worker;
  readonly owner: Owner;
  /** Called once, when calls can first reach the device. */
  readonly onReady: () => void;
}

interface Running {
  /** Stops the work. Its result is still delivered. */
  readonly work: AbortController;
  /** Stops the delivery too, when nobody waits for the result. */
  readonly delivery: AbortController;
  readonly done: Promise<void>;
}

/** Keeps the device in touch with its relay: listens for a wake, takes jobs, renews their leases, returns results. */
export class Connection {
  readonly #options: ConnectionOptions;
  readonly #lease = randomUUID();
  readonly #running = new Map<string, Running>();
  readonly #ending = new AbortController();
  /** The relay names its own with each event. */
  #heartbeatMs = SHORTEST_HEARTBEAT_MS;
  #state: 'starting' | 'online' | 'offline' = 'starting';
  #syncing: Promise<void> | undefined;
  #wantsSync = false;
  #syncedAt = Date.now();
  #failure: unknown;

  constructor(options: ConnectionOptions) {
    this.#options = options;
    setMaxListeners(0, this.#ending.signal);
  }

  /** Runs until `signal` fires or the relay has forgotten the device, and stops every call before it returns. */
  async run(signal: AbortSignal): Promise<'stopped' | 'disconnected'> {
    if (signal.aborted) return 'stopped';
    signal.addEventListener('abort', () => this.#ending.abort());
    await Promise.all([this.#stayConnected(), this.#keepLeases().catch((error: unknown) => this.#fail(error))]);
    await this.#syncing;
    await this.#stopJobs();
    if (this.#failure === undefined) return 'stopped';
    if (systemCode(this.#failure) === 'unknown_device') return 'disconnected';
    throw this.#failure;
  }

  async #stayConnected(): Promise<void> {
    const { signal } = this.#ending;
    for (let failures = 0; !signal.aborted; failures++) {
      const started = Date.now();
      await this.#listen().catch((error: unknown) => {
        if (systemCode(error) !== 'relay_unreachable') this.#fail(error);
      });
      if (signal.aborted) return;
      if (this.#state === 'online') {
        this.#state = 'offline';
        this.#options.owner.tell('Lost the relay; reconnecting.');
      }
      if (Date.now() - started > SECOND) failures = 0;
      await backOff(failures, signal);
    }
  }

  async #listen(): Promise<void> {
    const stream = await this.#options.client.open(ROUTES.listen, {}, this.#ending.signal);
    let unparsed = 0;
    const parser = createParser({
      onEvent: ({ event, data }) => {
        unparsed = 0;
        this.#heartbeatMs = Math.min(Math.max(Number(data) || 0, SHORTEST_HEARTBEAT_MS), DEFAULT_LIMITS.heartbeatMs);
        this.#markOnline();
        if (event === 'wake') this.#requestSync();
      },
    });
    stream.setEncoding('utf8').on('data', (text: string) => {
      unparsed += text.length;
      parser.feed(text);
      if (unparsed > MAX_FORM_BYTES) stream.destroy();
    });
    await new Promise((resolve) => stream.once('close', resolve));
  }

  #markOnline(): void {
    if (this.#state === 'starting') this.#options.onReady();
    if (this.#state === 'offline') this.#options.owner.tell('Connected again.');
    this.#state = 'online';
  }

  async #keepLeases(): Promise<void> {
    const { signal } = this.#ending;
    while (!signal.aborted) {
      await pause(this.#heartbeatMs, signal);
      this.#options.worker.tidy();
      // A wake can be lost, and a revoked client's background commands must still end.
      if (this.#running.size > 0 || this.#options.worker.hasBackgroundWork) this.#requestSync();
      // The leases have run out, and no revocation could get through, so the calls must not go on.
      if (Date.now() - this.#syncedAt > MISSED_BEATS * this.#heartbeatMs) {
        for (const { work } of this.#running.values()) work.abort();
      }
    }
  }

  #requestSync(): void {
    this.#wantsSync = true;
    this.#syncing ??= this.#syncWhileWanted();
  }

  async #syncWhileWanted(): Promise<void> {
    const { signal } = this.#ending;
    try {
      do {
        this.#wantsSync = false;
        await persist(() => this.#sync(), signal);
      } while (this.#wantsSync && !signal.aborted);
    } catch (error) {
      this.#fail(error);
    }
    this.#syncing = undefined;
  }

  async #sync(): Promise<void> {
    const { client, worker } = this.#options;
    const running = [...this.#running.keys()];
    const room = MAX_JOBS_AT_ONCE - running.length;
    const acceptGrants = worker.expectGrants();
    const reply = await client.post(ROUTES.sync, { lease: this.#lease, running, room }, syncReply, this.#ending.signal);
    this.#syncedAt = Date.now();
    acceptGrants(reply.grants);
    for (const id of reply.stop) {
      this.#running.get(id)?.work.abort();
      this.#running.get(id)?.delivery.abort();
    }
    for (const job of reply.jobs.slice(0, room)) if (!this.#running.has(job.id)) this.#start(job);
    this.#wantsSync ||= reply.more;
  }

  #start(job: Job): void {
    const [work, delivery] = [new AbortController(), new AbortController()];
    const done = this.#carryOut(job, work.signal, delivery.signal).finally(() => this.#running.delete(job.id));
    this.#running.set(job.id, { work, delivery, done });
  }

  async #carryOut(job: Job, work: AbortSignal, delivery: AbortSignal): Promise<void> {
    const { client, worker, owner } = this.#options;
    const result = await worker.run(job, work).catch((error: unknown) => {
      owner.tell(`error: ${messageOf(error)}`);
      return failureResult('outcome_unknown');
    });
    const body = { lease: this.#lease, job: job.id, result };
    try {
      await persist(() => client.post(ROUTES.result, body, resultReply), delivery);
    } catch (error) {
      if (!delivery.aborted && systemCode(error) !== 'unknown_device') owner.tell(`error: ${messageOf(error)}`);
    }
  }

  async #stopJobs(): Promise<void> {
    const jobs = [...this.#running.values()];
    for (const { work } of jobs) work.abort();
    const timer = setTimeout(() => {
      for (const { delivery } of jobs) delivery.abort();
      void this.#options.client.close();
    }, FAREWELL_MS);
    await Promise.all(jobs.map(({ done }) => done));
    clearTimeout(timer);
  }

  #fail(error: unknown): void {
    if (this.#ending.signal.aborted) return;
    this.#failure = error;
    this.#ending.abort();
  }
}
