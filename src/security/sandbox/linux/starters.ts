import { type StdioOptions, spawn } from 'node:child_process';
import net from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { Refusal, messageOf } from '../../../base/errors.ts';
import type { SpawnRequest } from '../sandbox-types.ts';

const CONTROL = 3;
const HEADER_BYTES = 8;

export interface Invocation extends Pick<SpawnRequest, 'output' | 'input'> {
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

/** A guardian that is starting. A failure to start it comes as an error on `control`. */
export interface Streams {
  readonly stdin: Writable | null;
  readonly stdout: Readable | null;
  readonly stderr: Readable | null;
  readonly control: net.Socket;
}

export type Starter = (invocation: Invocation) => Streams;

/** Starts each guardian as a child. Only this way can it share Paddock's own streams. */
export function asChild(guardian: string): Starter {
  return ({ args, env, output, input }) => {
    const stdio: StdioOptions =
      output === 'inherit'
        ? ['inherit', 'inherit', 'inherit', 'pipe']
        : [input ? 'pipe' : 'ignore', 'pipe', output === 'merged' ? 'ignore' : 'pipe', 'pipe'];
    try {
      // Detached, so that the terminal's Ctrl-C reaches Paddock alone, which decides what ends.
      const child = spawn(guardian, args, { cwd: '/', env, stdio, detached: true });
      child.once('error', (error) => child.stdio?.[CONTROL]?.destroy(error));
      const { stdin, stdout, stderr } = child;
      return { stdin, stdout, stderr, control: child.stdio[CONTROL] as net.Socket };
    } catch (error) {
      throw new Refusal('failed', `the command could not be started: ${messageOf(error)}`);
    }
  };
}

/** Has the chat's launcher start each guardian (guardian/launcher.c). */
export function throughLauncher(socket: string): Starter {
  return (invocation) => {
    const request = encodeRequest(invocation);
    const open = (descriptor: number): net.Socket => {
      const stream = net.connect(socket);
      stream.write(Uint8Array.of(descriptor));
      return stream;
    };
    const stdin = invocation.input ? open(0).resume() : null;
    const stdout = open(1);
    const stderr = invocation.output === 'separate' ? open(2) : null;
    const control = open(CONTROL);
    control.write(request);
    for (const stream of [stdin, stdout, stderr]) {
      const fail = (error: Error): void => void control.destroy(error);
      stream?.once('error', fail).once('connect', () => stream.off('error', fail));
    }
    return { stdin, stdout, stderr, control };
  };
}

export function encodeRequest({ args, env }: Pick<Invocation, 'args' | 'env'>): Buffer {
  const words = [...args, ...Object.entries(env).map(([name, value]) => `${name}=${value}`)];
  // It would split a word in two, and the second half could be a rule.
  if (words.some((word) => word.includes('\0'))) {
    throw new Refusal('invalid_input', 'A path, argument or variable cannot hold a NUL character.');
  }
  const request = Buffer.from(`${'\0'.repeat(HEADER_BYTES)}${words.join('\0')}\0`);
  request.writeUInt32LE(args.length, 0);
  request.writeUInt32LE(request.length - HEADER_BYTES, 4);
  return request;
}
