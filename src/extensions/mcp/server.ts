import { type CallToolResult, SdkHttpError, type Tool as McpTool } from '@modelcontextprotocol/client';
import { untilAborted } from '../../base/abort.ts';
import { PaddockError, Refusal, messageOf } from '../../base/errors.ts';
import { type CallLimits, Connection, refusedHandshake } from './connection.ts';
import { callFailure, startFailure } from './failures.ts';
import { openHttpLink } from './http-link.ts';
import type { Link, Surroundings } from './link.ts';
import { ServerMemory } from './server-memory.ts';
import { type ServerSpec, checkServerName, expandSettings } from './server-spec.ts';
import { openStdioLink } from './stdio-link.ts';
import { ToolList } from './tool-list.ts';

const DEFAULT_TIMEOUT_SECONDS = 120;
/** Ten times this still fits a timer. */
const MAX_TIMEOUT_SECONDS = 48 * 60 * 60;
const MAX_REFUSED_HOSTS = 8;

export interface ServerAnswer {
  readonly result: CallToolResult;
  /** What the sandbox refused or put right meanwhile. */
  readonly remarks: readonly string[];
}

/** One configured server, through all its starts. */
export class Server {
  readonly spec: ServerSpec;
  readonly tools: ToolList;
  readonly memory: ServerMemory;
  state: 'starting' | 'ready' | 'failed' = 'starting';
  failure: PaddockError | undefined;
  /** Since the latest start or call. */
  readonly refusedHosts = new Set<string>();
  /** Granted for this chat. */
  readonly grantedHosts: string[] = [];
  readonly #surroundings: Surroundings;
  readonly #closing = new AbortController();
  #connection: Connection | undefined;
  #starting: Promise<void> = Promise.resolve();
  #ending: Promise<unknown> = Promise.resolve();
  #isListStale = false;
  #startedInPlanMode = false;

  constructor(spec: ServerSpec, surroundings: Surroundings) {
    this.spec = spec;
    this.memory = new ServerMemory(surroundings.store, spec);
    this.tools = new ToolList(spec.name, this.memory, surroundings.warn);
    this.#surroundings = surroundings;
  }

  get name(): string {
    return this.spec.name;
  }

  /** Settles when the latest start has succeeded or failed. Never rejects. */
  get started(): Promise<void> {
    return this.#starting;
  }

  start(): Promise<void> {
    this.state = 'starting';
    this.failure = undefined;
    this.refusedHosts.clear();
    this.#starting = this.#start();
    return this.#starting;
  }

  /** A server that has gone is started again first. A call that may have reached it is never sent twice. */
  async call(
    tool: McpTool,
    input: Record<string, unknown>,
    options: Omit<CallLimits, 'timeoutMs'>,
  ): Promise<ServerAnswer> {
    const seconds = Math.min(this.spec.settings.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS);
    const limits = { ...options, timeoutMs: seconds * 1000 };
    let connection = await this.#connected(options.signal);
    this.refusedHosts.clear();
    const check = connection.link.watch();
    try {
      const result = await connection.call(tool, input, limits).catch(async (error: unknown) => {
        if (!isSessionGone(error, connection)) throw error;
        connection.isOpen = false;
        connection = await this.#connected(options.signal);
        return connection.call(tool, input, limits);
      });
      return { result, remarks: await this.#remarks(check) };
    } catch (error) {
      await this.#remarks(check);
      options.signal.throwIfAborted();
      throw callFailure(this.name, error, connection.isOpen ? '' : connection.link.lastWords());
    } finally {
      if (this.#isListStale && !options.signal.aborted) await this.refreshTools(options.signal);
    }
  }

  /** Lists the tools again if the server has announced a change. */
  async refreshTools(signal: AbortSignal): Promise<void> {
    if (!this.#isListStale || !this.#connection?.isOpen) return;
    this.#isListStale = false;
    try {
      this.tools.update(await this.#connection.listTools(signal));
    } catch (error) {
      this.#surroundings.warn(`The MCP server ${this.name} did not list its changed tools: ${messageOf(error)}`);
    }
  }

  /**
   * Ends a server that can write the workspace, until its next call. While one runs, nothing tells its changes to
   * protected files from the user's, which would be put back too.
   */
  async rest(): Promise<void> {
    if (this.state !== 'ready' || this.spec.settings.keepRunning) return;
    if (this.#connection?.link.hasWorkspaceGrant) await this.#disconnect();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#starting;
    await this.#disconnect();
  }

  async #remarks(check: () => Promise<string[]>): Promise<string[]> {
    const interventions = await check();
    for (const message of interventions) this.#surroundings.warn(`MCP server ${this.name}: ${message}`);
    const refusals = [...this.refusedHosts].map((host) => `${host} is not in this server's allowHosts.`);
    return [...interventions, ...refusals];
  }

  async #connected(signal: AbortSignal): Promise<Connection> {
    if (this.state !== 'starting' && !this.#isUsable()) void this.start();
    await untilAborted(this.#starting, signal);
    if (this.#connection && !this.failure) return this.#connection;
    throw new Refusal(
      'failed',
      `The server ${this.name} is not running, so nothing was done: ${this.failure?.message}`,
    );
  }

  #isUsable(): boolean {
    if (!this.#connection?.isOpen) return false;
    return (
      !this.#connection.link.hasWorkspaceGrant || this.#startedInPlanMode === this.#surroundings.launcher.isPlanning
    );
  }

  async #start(): Promise<void> {
    try {
      checkServerName(this.name);
      // Most servers speak a 2025 revision, and some of those end at any other first request.
      const connection = await this.#connect('legacy').catch((error: unknown) => {
        if (!refusedHandshake(error)) throw error;
        return this.#connect('auto');
      });
      this.tools.update(await connection.listTools(this.#closing.signal));
      this.state = 'ready';
    } catch (error) {
      const lastWords = this.#connection?.link.lastWords() ?? '';
      await this.#disconnect();
      this.failure = startFailure(this.name, error, lastWords, [...this.refusedHosts]);
      this.state = 'failed';
    }
  }

  async #connect(mode: 'legacy' | 'auto'): Promise<Connection> {
    await this.#disconnect();
    this.#closing.signal.throwIfAborted();
    const connection = new Connection(await this.#openLink(), mode, () => (this.#isListStale = true));
    this.#connection = connection;
    await connection.connect(this.#closing.signal);
    return connection;
  }

  async #openLink(): Promise<Link> {
    const { settings, redactor, launcher } = this.#surroundings;
    const server = expandSettings(this.spec, settings.environment, redactor);
    if (server.url !== undefined) return launcher.admit(this.name).then(() => openHttpLink(server, this.#surroundings));
    const allowHosts = [...(server.allowHosts ?? []), ...this.memory.hosts, ...this.grantedHosts];
    this.#startedInPlanMode = this.#surroundings.launcher.isPlanning;
    const onRefusedHost = (host: string): void => {
      if (this.refusedHosts.size < MAX_REFUSED_HOSTS) this.refusedHosts.add(host);
    };
    return openStdioLink({ spec: this.spec, server: { ...server, allowHosts }, onRefusedHost }, this.#surroundings);
  }

  async #disconnect(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    const closed = connection?.close().catch((error: unknown) => {
      this.#surroundings.warn(`The MCP server ${this.name} did not end cleanly: ${messageOf(error)}`);
    });
    this.#ending = Promise.all([this.#ending, closed]);
    await this.#ending;
  }
}

/** A 404 for a session means that the server did not take the request. */
function isSessionGone(error: unknown, { link }: Connection): boolean {
  return error instanceof SdkHttpError && error.status === 404 && link.transport.sessionId !== undefined;
}
