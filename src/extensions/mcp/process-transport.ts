import { setTimeout as delay } from 'node:timers/promises';
import { type JSONRPCMessage, ReadBuffer, type Transport, serializeMessage } from '@modelcontextprotocol/client';
import { formatBytes } from '../../base/wording.ts';
import type { ConfinedProcess } from '../../security/sandbox/sandbox-types.ts';

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
/** More than any secret's length, so that the end of it can be redacted as part of the whole. */
const KEPT_ERROR_CHARACTERS = 32 * 1024;
const GRACE_MS = 300;

/** MCP on the standard streams of a process that the sandbox started. */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of its standard error, not yet redacted. */
  errorOutput = '';
  /** How it ended, once it has. */
  ending: string | undefined;
  readonly #process: ConfinedProcess;
  readonly #buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  #ended: Promise<void> | undefined;

  constructor(process: ConfinedProcess) {
    this.#process = process;
  }

  async start(): Promise<void> {
    const { stdout, stderr, ended } = this.#process;
    stdout?.on('data', (piece: Buffer) => this.#receive(piece));
    stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.errorOutput = (this.errorOutput + text).slice(-KEPT_ERROR_CHARACTERS);
    });
    const drained = [stdout, stderr].map((stream) => new Promise((resolve) => stream?.once('close', resolve)));
    this.#ended = ended
      .then(
        async ({ exitCode, signal }) => {
          this.ending ??= signal ? `it was ended by ${signal}` : `it ended with exit code ${exitCode}`;
          await Promise.race([Promise.all(drained), delay(GRACE_MS, undefined, { ref: false })]);
        },
        (error: Error) => void (this.ending ??= error.message),
      )
      .then(() => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#process.stdin?.write(serializeMessage(message));
  }

  /** Gives the server a moment to leave at the end of its input, and then ends its whole tree. */
  async close(): Promise<void> {
    this.#process.stdin?.end();
    const timer = setTimeout(() => this.#process.kill(), GRACE_MS);
    await this.#ended;
    clearTimeout(timer);
  }

  #receive(piece: Buffer): void {
    try {
      this.#buffer.append(piece);
    } catch {
      this.ending ??= `it sent a message of over ${formatBytes(MAX_MESSAGE_BYTES)}`;
      return this.#process.kill();
    }
    while (this.#deliverNext());
  }

  #deliverNext(): boolean {
    try {
      const message = this.#buffer.readMessage();
      if (message) this.onmessage?.(message);
      return message !== null;
    } catch {
      // Servers that log to standard output are common, and the next line may be a message again.
      return true;
    }
  }
}
