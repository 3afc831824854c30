import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { text as readAll } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { PaddockError } from '../../base/errors.ts';
import type { Environment } from '../../config/folders.ts';
import type { ConfinedProcess, Ending } from '../../security/sandbox/sandbox-types.ts';
import { Transport } from '../transport.ts';
import type { Enclosure } from './enclosure.ts';
import { type Machine, measureMachine, type Plan } from './fit.ts';
import type { ModelFile } from './model-file.ts';

export interface EngineOptions {
  readonly enclosure: Enclosure;
  readonly file: ModelFile;
  readonly plan: Plan;
  readonly environment: Environment;
  readonly thinks: boolean;
  readonly loadSeconds: number;
}

const POLL_MS = 50;
const DEVICE_LIST_MS = 60_000;
const KEPT_LOG_CHARACTERS = 16_384;
const QUOTED_LINES = 3;
/** The user's own choices of speed, memory and sampling, which come before the plan. */
const TUNING =
  /^(LLAMA_ARG_(THREADS|N_GPU_LAYERS|(N_)?CPU_MOE|FLASH_ATTN|CACHE_TYPE_[KV]|U?BATCH|TOP_K|DEVICE|SPLIT_MODE|TENSOR_SPLIT)|(CUDA|HIP|ROCR|GGML_VK)_VISIBLE_DEVICES|HSA_OVERRIDE_GFX_VERSION)$/;

/** One `llama-server`, at its enclosure's address, with a key that lasts as long as this object. */
export class Engine {
  readonly key = randomBytes(24).toString('hex');
  readonly origin: string;
  readonly socketPath: string | undefined;
  readonly #options: EngineOptions;
  #life: Promise<AbortSignal> | undefined;

  constructor(options: EngineOptions) {
    this.#options = options;
    this.socketPath = options.enclosure.address.socketPath;
    this.origin = options.enclosure.address.origin;
  }

  /** Starts it, unless it runs. The signal fires when it ends, with an error that gives the cause. */
  running(): Promise<AbortSignal> {
    this.#life ??= this.#start().catch((error: unknown) => {
      this.#life = undefined;
      throw error;
    });
    return this.#life;
  }

  async #start(): Promise<AbortSignal> {
    const { enclosure, file } = this.#options;
    if (this.socketPath) fs.rmSync(this.socketPath, { force: true });
    const template = file.templateFile ? ['--chat-template-file', enclosure.pathOf(file.templateFile)] : [];
    const args = ['--model', enclosure.pathOf(file.parts[0] ?? ''), ...enclosure.address.flags, '--jinja', ...template];
    const child = await enclosure.spawn(args, this.#variables());
    let log = '';
    child.stdout?.setEncoding('utf8').on('data', (text: string) => (log = (log + text).slice(-KEPT_LOG_CHARACTERS)));
    const life = new AbortController();
    const outputEnded = new Promise((resolve) => child.stdout?.once('close', resolve));
    void Promise.all([child.ended, outputEnded]).then(([ending]) => {
      this.#life = undefined;
      life.abort(crash(ending, log));
    });
    await this.#untilReady(child, life.signal);
    return life.signal;
  }

  /** Variables rather than flags, because a version that does not know one ignores it. */
  #variables(): Record<string, string> {
    const { plan, environment, thinks } = this.#options;
    return {
      LLAMA_API_KEY: this.key,
      LLAMA_ARG_CTX_SIZE: String(plan.contextWindow),
      LLAMA_ARG_THREADS: String(plan.threads),
      LLAMA_ARG_N_GPU_LAYERS: String(plan.gpuLayers),
      // One slot has the whole window, and keeps the chat's prefix. Spare copies would take memory beyond the plan.
      LLAMA_ARG_N_PARALLEL: '1',
      LLAMA_ARG_CACHE_RAM: '0',
      ...(!thinks && { LLAMA_ARG_REASONING: 'off' }),
      ...tuningIn(environment),
    };
  }

  async #untilReady(child: ConfinedProcess, life: AbortSignal): Promise<void> {
    const { loadSeconds } = this.#options;
    const signal = AbortSignal.timeout(Math.min(Math.ceil(loadSeconds * 1000), 2 ** 31 - 1));
    const transport = new Transport({});
    const question = { url: new URL('/health', this.origin), socketPath: this.socketPath, signal };
    try {
      while (!(await transport.ask(question))) {
        life.throwIfAborted();
        if (signal.aborted) {
          child.kill();
          await child.ended;
          const hint = 'if the disk is just slow, raise modelTimeoutSeconds in the settings';
          throw new PaddockError('engine_failed', `the engine was not ready after ${loadSeconds} s`, { hint });
        }
        await sleep(POLL_MS);
      }
    } finally {
      await transport.close();
    }
  }
}

/** The machine, with the GPUs that the engine finds from inside its enclosure. */
export async function measureThrough(enclosure: Enclosure, environment: Environment): Promise<Machine> {
  const child = await enclosure.spawn(['--list-devices'], tuningIn(environment));
  const limit = setTimeout(() => child.kill(), DEVICE_LIST_MS);
  const [devices] = await Promise.all([child.stdout ? readAll(child.stdout) : '', child.ended]);
  clearTimeout(limit);
  return measureMachine(devices);
}

function tuningIn(environment: Environment): Record<string, string> {
  const entries = Object.entries(environment).filter(([name, value]) => TUNING.test(name) && value);
  return Object.fromEntries(entries) as Record<string, string>;
}

const SMALLER = 'close other programs, lower --context-window, or choose a smaller model';
const REMEDIES: readonly [RegExp, string][] = [
  [/out of memory|failed to allocate|bad_alloc|SIGKILL/i, `memory probably ran out; ${SMALLER}`],
  [/unknown (model architecture|pre-tokenizer)|invalid argument/i, 'update llama.cpp, which is older than this model'],
  [/SIGILL|shared librar/, 'install a build of llama.cpp that suits this machine'],
  [/template/i, 'choose a model from `paddock models recommend`, or update llama.cpp'],
];

function crash({ exitCode, signal, remarks }: Ending, log: string): PaddockError {
  const lines = log.split('\n').filter((line) => line.trim());
  const complaints = lines.filter((line) => /error|failed|assert|abort/i.test(line));
  const quoted = complaints.length > 0 ? complaints.slice(0, QUOTED_LINES) : lines.slice(-1);
  const said = [...quoted, ...remarks].map((line) => `\n  ${line.trim().slice(0, 300)}`).join('');
  const message = `the engine ended with ${signal ?? `exit code ${exitCode}`}${said}`;
  const hint = REMEDIES.find(([pattern]) => pattern.test(message))?.[1] ?? 'pull the model again, or update llama.cpp';
  return new PaddockError('engine_failed', message, { hint });
}
