import fs from 'node:fs';
import type { Socket } from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { PassThrough, type Readable } from 'node:stream';
import { Refusal } from '../../../base/errors.ts';
import { counted, grouped } from '../../../base/wording.ts';
import { runningDist } from '../../../config/running-release.ts';
import type { ConfinedProcess, Ending, Limits, SandboxOptions, SpawnRequest } from '../sandbox-types.ts';
import type { Starter } from './starters.ts';

const DEFAULT_MAX_PROCESSES = 2048;
const DEFAULT_MEMORY_MB = Math.floor((os.totalmem() * 0.75) / 2 ** 20);
const MAX_OF_A_KIND = 4;

export interface GuardianRequest {
  readonly start: Starter;
  /** The tier, then its options, as guardian/options.c reads them. */
  readonly policy: readonly string[];
  readonly request: Pick<SpawnRequest, 'argv' | 'output' | 'input'>;
  readonly env: Record<string, string>;
  readonly limits?: Limits;
}

export type Launched = Omit<ConfinedProcess, 'explain'>;

/** The guardian comes from the installation, which no tool can write, and never from PATH. */
export function findGuardian({ guardian }: Pick<SandboxOptions, 'guardian'> = {}): string | undefined {
  const file = guardian ?? path.join(runningDist(), `guardian-${process.arch}`);
  return process.platform === 'linux' && fs.existsSync(file) ? file : undefined;
}

/** The guardian reports on its control socket, a line each. When that closes, it ends all that it started. */
export function readReports(control: Socket | undefined, onReport: (kind: string, detail: string) => void): void {
  let pending = '';
  control?.on('error', () => {});
  control?.setEncoding('utf8').on('data', (text: string) => {
    const lines = (pending + text).split('\n');
    pending = lines.pop() ?? '';
    for (const line of lines) {
      const [kind = '', ...detail] = line.split(' ');
      onReport(kind, detail.join(' '));
    }
  });
}

/** Resolves once the confinement is in place and the program is about to start. */
export function launch(options: GuardianRequest): Promise<Launched> {
  const limits = {
    processes: options.limits?.processes ?? DEFAULT_MAX_PROCESSES,
    memoryMb: options.limits?.memoryMb ?? DEFAULT_MEMORY_MB,
  };
  return new Promise((resolve, reject) => {
    const refuse = (cause: string): void => reject(new Refusal('sandbox_unavailable', cause));
    const { start, request, env } = options;
    const { control, ...streams } = start({ ...request, env, args: argumentsOf(options, limits) });
    const outcome = new Outcome(limits);
    readReports(control, (kind, detail) => {
      if (kind === 'started') resolve({ stdin, stdout, stderr, ended, kill: () => void control.end() });
      if (kind === 'error') refuse(detail);
      outcome.note(kind, detail);
    });
    const stdin = streams.stdin?.on('error', () => {}) ?? null;
    const [stdout, stderr] = [buffered(streams.stdout), buffered(streams.stderr)];
    control.once('error', (error) => refuse(`cannot start the guardian: ${error.message}`));
    const ended = new Promise((closed) => control.once('close', closed)).then(() => {
      refuse('the guardian ended before the command began');
      return outcome.ending();
    });
  });
}

/** Node discards a child's output at its exit, unless it is being read by then. */
function buffered(source: Readable | null): Readable | null {
  if (!source) return null;
  const copy = new PassThrough().once('close', () => source.destroy());
  return source.on('error', () => copy.end()).pipe(copy);
}

function argumentsOf(
  { policy, request: { argv, output, input } }: GuardianRequest,
  limits: Required<Limits>,
): string[] {
  const limitOptions = ['--max-processes', String(limits.processes), '--max-memory', String(limits.memoryMb)];
  return [
    ...policy,
    ...limitOptions,
    ...(output === 'merged' ? ['--merge-output'] : []),
    ...(output === 'inherit' || input ? [] : ['--no-input']),
    '--',
    ...argv,
  ];
}

/** Gathers a guardian's reports. A command of which none tells was killed. */
class Outcome {
  #exitCode: number | null = null;
  #signal: string | null = 'SIGKILL';
  #hasFailed = false;
  readonly #remarks: string[] = [];
  readonly #refused = new Set<string>();
  readonly #renewed = new Set<string>();
  readonly #limits: Required<Limits>;

  constructor(limits: Required<Limits>) {
    this.#limits = limits;
  }

  note(kind: string, detail: string): void {
    if (kind === 'exit') [this.#exitCode, this.#signal] = [Number(detail), null];
    if (kind === 'signal') this.#signal = signalName(Number(detail));
    if (kind === 'leftover') this.#remarks.push(leftOver(Number(detail)));
    if (kind === 'limit') this.#remarks.push(this.#overLimit(detail));
    if (kind === 'error') this.#hasFailed = true;
    if (kind === 'error') this.#remarks.push(`The command was ended, because the guardian ${detail}.`);
    if (kind === 'renewed' && this.#renewed.size < MAX_OF_A_KIND) this.#renewed.add(detail);
    if (kind === 'refused' && this.#refused.size < MAX_OF_A_KIND) this.#refused.add(detail);
  }

  ending(): Ending {
    const remarks = [
      ...this.#remarks,
      ...[...this.#refused].map(refusedConnection),
      ...[...this.#renewed].map(renewedCover),
    ];
    return {
      exitCode: this.#exitCode,
      signal: this.#signal,
      remarks,
      ...(this.#hasFailed && { hasGuardianFailed: true }),
    };
  }

  #overLimit(which: string): string {
    const { processes, memoryMb } = this.#limits;
    const [amount, setting] =
      which === 'memory'
        ? [`${grouped(memoryMb)} MB of memory`, 'memoryMb']
        : [`${grouped(processes)} processes`, 'processes'];
    return `The command was ended for using more than ${amount}. The user can raise the setting limits.${setting}.`;
  }
}

function signalName(number: number): string {
  return Object.entries(os.constants.signals).find(([, value]) => value === number)?.[0] ?? `signal ${number}`;
}

function leftOver(count: number): string {
  return `Ended ${counted(count, 'process', 'processes')} that the command left running. Only a background command outlives its call.`;
}

function renewedCover(target: string): string {
  return `${target} was replaced from outside while the command ran, which left it unguarded for a moment.`;
}

function refusedConnection(detail: string): string {
  const [host = '', port] = detail.split(' ');
  return `A direct connection to ${host.includes(':') ? `[${host}]` : host}:${port} was refused: it is not a granted host. Name a server of this machine in permissions.hosts; others are reached through $https_proxy.`;
}
