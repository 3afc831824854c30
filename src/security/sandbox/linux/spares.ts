import { DEVICES } from './system.ts';
import fs from 'node:fs';
import { isInAny } from '../reach.ts';
import { type Invocation, type Starter, type Streams, encodeRequest } from './starters.ts';

const NEVER_REPLACED = new Set([
  ...DEVICES,
  '/usr',
  '/etc',
  ...['fd', 'stdin', 'stdout', 'stderr'].map((name) => `/dev/${name}`),
  ...['', '/0', '/1', '/2'].map((name) => `/proc/self/fd${name}`),
]);

interface Spare {
  readonly signature: string;
  readonly streams: Streams;
  readonly onEarlyReport: () => void;
}

/**
 * Building a root is half of what a command costs in the full tier, and the next command mostly has the last one's
 * policy. So one guardian is kept ready with that policy, built while the last command runs and the model thinks. It serves one command.
 */
export class Spares {
  readonly #starter: Starter;
  readonly #privateFolders: readonly string[];
  #spare: Spare | undefined;
  #isClosed = false;

  /** Nobody but Paddock replaces what is in `privateFolders`. */
  constructor(starter: Starter, privateFolders: readonly string[] = []) {
    this.#privateFolders = privateFolders;
    this.#starter = starter;
  }

  readonly start: Starter = (invocation) => {
    const { args, env, output, input } = invocation;
    if (args[0] !== 'full' || output !== 'merged' || input) return this.#starter(invocation);
    const policy = args.slice(0, args.indexOf('--'));
    const command = encodeRequest({ args: args.slice(policy.length + 1), env });
    const signature = signatureOf(policy, this.#privateFolders);
    if (this.#spare?.signature !== signature) this.#discard();
    const spare = this.#release();
    spare?.control.write(command);
    const streams = spare ?? this.#starter(invocation);
    streams.control.once('data', () => queueMicrotask(() => this.#prepare(policy, signature)));
    return streams;
  };

  close(): void {
    this.#isClosed = true;
    this.#discard();
  }

  #prepare(policy: readonly string[], signature: string): void {
    if (this.#isClosed || this.#spare) return;
    const invocation: Invocation = { args: [...policy, '--await-command', '--'], env: {}, output: 'merged' };
    const streams = this.#starter(invocation);
    // Before it has a command, a guardian speaks or ends only to say that it failed.
    const onEarlyReport = (): void => this.#discard();
    for (const event of ['data', 'end', 'error']) streams.control.on(event, onEarlyReport);
    streams.stdout?.on('error', () => {});
    this.#spare = { signature, streams, onEarlyReport };
  }

  #release(): Streams | undefined {
    if (!this.#spare) return undefined;
    const { streams, onEarlyReport } = this.#spare;
    for (const event of ['data', 'end', 'error']) streams.control.off(event, onEarlyReport);
    this.#spare = undefined;
    return streams;
  }

  #discard(): void {
    const streams = this.#release();
    streams?.control.on('error', () => {}).destroy();
    streams?.stdout?.destroy();
  }
}

/** A mount holds a file, not a name, so the policy is the same only while each path that it mounts is the same file. */
function signatureOf(policy: readonly string[], privateFolders: readonly string[]): string {
  const mayBeReplaced = (word: string, at: number): boolean =>
    word.startsWith('/') &&
    // What comes before `--from` is a place in the sandbox, and no file of this machine.
    policy[at + 1] !== '--from' &&
    !NEVER_REPLACED.has(word) &&
    !isInAny(privateFolders, word);
  return [...policy, ...[...new Set(policy.filter(mayBeReplaced))].map(identityOf)].join('\0');
}

function identityOf(target: string): string {
  try {
    const stats = fs.lstatSync(target, { throwIfNoEntry: false });
    return stats ? `${stats.dev}:${stats.ino}:${stats.birthtimeMs}` : 'absent';
  } catch {
    return 'out of reach';
  }
}
