import { setTimeout as delay } from 'node:timers/promises';
import { untilAborted } from '../../base/abort.ts';
import { Refusal } from '../../base/errors.ts';
import type { Settings } from '../../config/settings.ts';
import type { ApprovalRequest } from '../../security/gate/approvals.ts';
import type { CallOptions } from '../../security/gate/gate-types.ts';
import type { Gate } from '../../security/gate/gate.ts';
import { clipRedacted } from '../../security/secrets/compose.ts';
import type { Store } from '../../store/store-types.ts';
import { descriptionOf, directTool } from './direct-tools.ts';
import { onDemandTools } from './on-demand.ts';
import { commandLineOf, serverSpecs } from './server-spec.ts';
import { Server } from './server.ts';

const MAX_DIRECT_TOOLS = 20;
const MAX_DIRECT_BYTES = 128_000;
const DEFAULT_STARTUP_SECONDS = 10;
const MAX_STARTUP_SECONDS = 600;
const MAX_WARNING_BYTES = 1500;

type Driver = Pick<CallOptions, 'actor' | 'ask' | 'signal'>;

/** A chat's MCP servers. They all start at once, while the user is still typing. */
export class McpServers {
  readonly #gate: Gate;
  readonly #servers: readonly Server[];
  /** For each server, settles when it has started, failed, or used up its time. */
  readonly #waits = new Map<Server, Promise<unknown>>();
  /** Servers whose failure the user has not been asked or told about. */
  readonly #failed = new Set<Server>();
  #isOffered = false;
  #isInTurn = false;

  constructor(gate: Gate, settings: Settings, store: Store) {
    const warn = (message: string): void => this.#warn(message);
    const surroundings = { settings, store, warn, redactor: gate.redactor, launcher: gate.serverLauncher() };
    this.#gate = gate;
    this.#servers = serverSpecs(settings)
      .filter(({ settings }) => !settings.disabled)
      .map((spec) => new Server(spec, surroundings));
    for (const server of this.#servers) {
      this.#start(server);
      void this.#restOnceStarted(server);
    }
  }

  /**
   * Call it before each turn's first request. The first time, it adds the servers' tools to the gate.
   * `maxBytes` is the room that their definitions may take in every request.
   */
  async prepare(driver: Driver, maxBytes: number): Promise<void> {
    this.#isInTurn = true;
    do {
      await untilAborted(Promise.all(this.#waits.values()), driver.signal);
      for (const server of this.#failed) await this.#handleFailure(server, driver);
    } while (this.#servers.some((server) => this.#waits.has(server)));
    for (const server of this.#servers) void server.refreshTools(driver.signal);
    if (this.#isOffered) return;
    this.#isOffered = true;
    this.#offer(Math.min(maxBytes, MAX_DIRECT_BYTES));
  }

  /** Call it when a turn's calls are over. It never waits for a server that is still starting, and never rejects. */
  async endTurn(): Promise<void> {
    this.#isInTurn = false;
    for (const server of this.#servers) if (server.state === 'starting') void this.#restOnceStarted(server);
    await Promise.all(this.#servers.map((server) => server.rest()));
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  async #restOnceStarted(server: Server): Promise<void> {
    await server.started;
    if (!this.#isInTurn) await server.rest();
  }

  #start(server: Server): void {
    const seconds = Math.min(server.spec.settings.startupSeconds ?? DEFAULT_STARTUP_SECONDS, MAX_STARTUP_SECONDS);
    const started = server.start().then(() => server.failure && this.#failed.add(server));
    const wait = Promise.race([started, delay(seconds * 1000, undefined, { ref: false })]);
    this.#waits.set(
      server,
      wait.then(() => this.#waits.delete(server)),
    );
  }

  async #handleFailure(server: Server, driver: Driver): Promise<void> {
    const isGranted = server.refusedHosts.size > 0 && (await this.#askForHosts(server, driver));
    this.#failed.delete(server);
    if (isGranted) return this.#start(server);
    if (!server.failure) return;
    const { message, hint } = server.failure;
    this.#warn(`The MCP server ${server.name} did not start: ${message}${hint ? `\nhint: ${hint}` : ''}`);
  }

  /** This is how npx and uvx come to reach their registries, whose names Paddock does not know. */
  async #askForHosts(server: Server, driver: Driver): Promise<boolean> {
    const hosts = [...server.refusedHosts];
    const request: ApprovalRequest = {
      callId: `mcp_${server.spec.key.slice(0, 8)}_${server.grantedHosts.length}`,
      tool: `MCP server ${server.name}`,
      effects: [{ kind: 'serve', server: server.name, hosts }],
      saves: hosts.map((host) => `host ${host}, for this server alone`),
      subject: () => Promise.resolve({ kind: 'command', text: commandLineOf(server.spec) }),
      onApproval(_permits, { choice }) {
        if (choice === 'always') server.memory.addHosts(hosts);
        server.grantedHosts.push(...hosts);
      },
    };
    try {
      await this.#gate.approve(request, driver);
      return true;
    } catch (error) {
      if (error instanceof Refusal) return false;
      throw error;
    }
  }

  #offer(maxBytes: number): void {
    const gate = this.#gate;
    const ready = this.#servers.filter(({ state }) => state === 'ready');
    const late = this.#servers.filter(({ state }) => state === 'starting');
    const entries = ready.flatMap((server) => server.tools.all.map((tool) => ({ server, tool })));
    const definitions = (): unknown[] =>
      entries.map(({ tool }) => [descriptionOf(tool, gate.redactor), tool.inputSchema]);
    const fits = entries.length <= MAX_DIRECT_TOOLS && Buffer.byteLength(JSON.stringify(definitions())) <= maxBytes;
    if (fits) for (const { server, tool } of entries) gate.addTool(directTool(server, tool, gate));
    const onDemand = fits ? late : [...ready, ...late];
    if (onDemand.length > 0) for (const tool of onDemandTools(onDemand)) gate.addTool(tool);
    for (const { name } of late) {
      this.#warn(`The MCP server ${name} is slow to start. Its tools join when it is ready.`);
    }
  }

  #warn(message: string): void {
    const { notify, redactor } = this.#gate;
    notify('mcp', clipRedacted(redactor.text(message), MAX_WARNING_BYTES, 'ends'));
  }
}
