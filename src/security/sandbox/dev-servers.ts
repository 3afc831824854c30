import { PaddockError } from '../../base/errors.ts';
import type { DevServer } from '../../protocol/chat.ts';
import { type Publication, isPublished, publish } from './published-ports.ts';
import type { Servers } from './sandbox-types.ts';

const LOOK_EVERY_MS = 700;
/** From here up, the kernel picks ports for programs that do not care which, such as tests. */
const FIRST_EPHEMERAL_PORT = 32_768;

/** Notices the servers that one sandbox's commands start, and opens those that the user asks for. */
export class DevServers {
  readonly #servers: Servers | undefined;
  readonly #onChange: (news: readonly string[]) => void;
  readonly #published = new Map<number, Publication>();
  readonly #running = { awaited: 0, lasting: 0 };
  #seen: readonly number[] = [];
  #known: readonly number[] = [];
  #told: readonly number[] = [];
  #timer: NodeJS.Timeout | undefined;
  #opening: Promise<unknown> = Promise.resolve();

  /** `onChange` gets a sentence for the user on each new server. */
  constructor(servers: Servers | undefined, onChange: (news: readonly string[]) => void) {
    this.#servers = servers;
    this.#onChange = onChange;
  }

  get all(): DevServer[] {
    return this.#known.map((port) => ({ port, url: this.#urlOf(port) }));
  }

  /** Watches until the command has ended. */
  follow(ended: Promise<unknown>, kind: 'awaited' | 'lasting'): void {
    if (!this.#servers) return;
    this.#running[kind]++;
    this.#timer ??= setInterval(() => this.#look(), LOOK_EVERY_MS).unref();
    const leave = (): void => {
      this.#running[kind]--;
      if (this.#seen.length > 0) this.#look();
      if (this.#running.awaited + this.#running.lasting > 0) return;
      clearInterval(this.#timer);
      this.#timer = undefined;
    };
    ended.then(leave, leave);
  }

  /** The servers that have come since the last call, and still listen. */
  takeNew(): DevServer[] {
    if (this.#timer) this.#look();
    const fresh = this.all.filter(({ port }) => !this.#told.includes(port));
    this.#told = this.#known;
    return fresh;
  }

  /** For ports that the user named at the start: each gets its own number, or the start fails. */
  async publish(ports: readonly number[]): Promise<void> {
    for (const port of new Set(ports)) await this.#publish(port, port);
  }

  /** Gives the address of a server that listens. It has the server's own port, where that is free. */
  open(port: number): Promise<string> {
    const opened = this.#opening.then(() => this.#open(port));
    this.#opening = opened.catch(() => {});
    return opened;
  }

  close(): void {
    clearInterval(this.#timer);
    for (const publication of this.#published.values()) publication.withdraw();
    this.#published.clear();
  }

  async #open(port: number): Promise<string> {
    if (!this.#ports().includes(port)) {
      throw new PaddockError('not_found', `no command of this chat listens on port ${port}`, {
        hint: 'start the server in the background first',
      });
    }
    if (!this.#published.has(port)) {
      await this.#publish(port, isPublished(port) ? 0 : port).catch(() => this.#publish(port, 0));
      this.#onChange([]);
    }
    return addressOf(this.#published.get(port)?.port ?? port);
  }

  async #publish(port: number, outerPort: number): Promise<void> {
    const connect = this.#servers?.connect;
    if (!connect) return;
    // Only ever to a command's server: the sandbox's proxy and its forwarded ports lead out again.
    const destination = { connect: () => (this.#ports().includes(port) ? connect(port) : undefined) };
    this.#published.set(port, await publish(outerPort, destination));
  }

  #urlOf(port: number): string | undefined {
    const outerPort = this.#servers?.connect ? this.#published.get(port)?.port : port;
    return outerPort === undefined ? undefined : addressOf(outerPort);
  }

  #ports(): number[] {
    try {
      return this.#servers?.ports() ?? [];
    } catch {
      // The sandbox has ended, and its servers with it.
      return [];
    }
  }

  #look(): void {
    const [before, seen] = [this.#known, this.#ports()];
    // A test run opens and closes ports that nobody wants to hear of.
    const isLasting = (port: number): boolean =>
      this.#running.awaited === 0 || (port < FIRST_EPHEMERAL_PORT && this.#seen.includes(port));
    this.#known = seen.filter((port) => before.includes(port) || isLasting(port)).toSorted((a, b) => a - b);
    this.#seen = seen;
    if (this.#known.join() === before.join()) return;
    this.#onChange(this.all.filter(({ port }) => !before.includes(port)).map(describeServer));
  }
}

// The name that development settings usually allow. A browser does not send it the cookies of 127.0.0.1.
function addressOf(port: number): string {
  return `http://localhost:${port}`;
}

function describeServer({ port, url }: DevServer): string {
  if (url) return `A command listens at ${url}.`;
  return `A command listens on port ${port}, inside the sandbox. Reach it with /open in the terminal, Processes in the cockpit, or --publish ${port}.`;
}
