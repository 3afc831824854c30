import { untilAborted } from '../../base/abort.ts';
import { UsageError } from '../../base/errors.ts';
import { counted, formatBytes, grouped } from '../../base/wording.ts';
import type { ModelSettings } from '../../config/model-settings.ts';
import { Client } from '../client.ts';
import type { Model, ModelEvent, ModelOptions, ModelRequest, Reply } from '../model-types.ts';
import { Transport } from '../transport.ts';
import { Enclosure } from './enclosure.ts';
import { Engine, measureThrough } from './engine.ts';
import { type Machine, neededBytes, type Plan, planFor, usableBytes, windowsFor } from './fit.ts';
import { locateModel } from './library.ts';
import { inspectModelFile, type ModelFile, requireTools } from './model-file.ts';
import { findEngineProgram } from './program.ts';
import { adviseSmaller } from './recommended.ts';

/** A model that has passed every check that needs no loading. The caller closes the enclosure. */
export interface Prepared {
  readonly name: string;
  readonly file: ModelFile;
  readonly plan: Plan;
  readonly enclosure: Enclosure;
}

export async function prepareLocalModel(options: ModelOptions): Promise<Prepared> {
  const { settings, folders, environment } = options;
  const { name, path } = locateModel(folders, settings.model);
  const file = await inspectModelFile(path);
  requireTools(file, name);
  const enclosure = await enclose(file.templateFile ? [...file.parts, file.templateFile] : file.parts, options);
  try {
    const machine = await measureThrough(enclosure, environment);
    const plan = planFor(file, machine, settings.contextWindow);
    if (!plan) throw tooLarge(name, file, machine, settings.contextWindow);
    return { name, file, plan, enclosure };
  } catch (error) {
    await enclosure.close();
    throw error;
  }
}

export async function measureWithEngine(options: ModelOptions): Promise<Machine> {
  const enclosure = await enclose([], options);
  return measureThrough(enclosure, options.environment).finally(() => enclosure.close());
}

function enclose(files: readonly string[], options: ModelOptions): Promise<Enclosure> {
  const { settings, folders, environment, tier, writable = [] } = options;
  const program = findEngineProgram({ chosen: settings.llamaServer, environment, home: folders.home, writable });
  return Enclosure.open({ program, files, folders, environment, tier });
}

export function describePlan({ name, plan }: Prepared): string {
  const gpu = plan.gpuLayers > 0 ? `${counted(plan.gpuLayers, 'layer')} on the GPU` : 'no GPU';
  return `${name}, with a window of ${grouped(plan.contextWindow)} tokens and ${gpu}`;
}

/** Starts the engine, and waits until it is ready. */
export async function openLocalModel(options: ModelOptions, timeoutSeconds: number): Promise<Model> {
  const { settings, environment, onNotice } = options;
  const prepared = await prepareLocalModel(options);
  const engine = new Engine({
    ...prepared,
    environment,
    thinks: settings.reasoning !== 'off',
    loadSeconds: timeoutSeconds,
  });
  const model = new LocalModel(prepared, engine, settings, timeoutSeconds);
  onNotice?.(`loading ${describePlan(prepared)}`);
  try {
    await engine.running();
    return model;
  } catch (error) {
    await model.close();
    throw error;
  }
}

class LocalModel extends Client {
  readonly #engine: Engine;
  readonly #enclosure: Enclosure;

  constructor(
    { name, file, plan, enclosure }: Prepared,
    engine: Engine,
    settings: ModelSettings,
    timeoutSeconds: number,
  ) {
    const { key, socketPath } = engine;
    const base = new URL('/v1', engine.origin);
    const endpoint = { provider: 'local', model: name, base, key, socketPath, keyHint: 'update llama.cpp' } as const;
    super({ endpoint, transport: new Transport({}), timeoutSeconds }, settings);
    Object.assign(this.facts, { contextWindow: plan.contextWindow, constrains: true, parameters: file.parameters });
    this.#engine = engine;
    this.#enclosure = enclosure;
  }

  /** A crash ends this reply with its cause, and the next one starts the engine again. */
  override async reply(
    request: ModelRequest,
    onEvent: (event: ModelEvent) => void,
    signal: AbortSignal,
  ): Promise<Reply> {
    const life = await untilAborted(this.#engine.running(), signal);
    return super.reply(request, onEvent, AbortSignal.any([signal, life]));
  }

  override async close(): Promise<void> {
    await super.close();
    await this.#enclosure.close();
  }
}

function tooLarge(name: string, file: ModelFile, machine: Machine, chosen: number | undefined): UsageError {
  const size = Math.min(...windowsFor(file, chosen));
  const need = `${formatBytes(neededBytes(file, size))} with a window of ${grouped(size)} tokens`;
  const fitting = planFor(file, machine)?.contextWindow;
  return new UsageError(
    `${name} needs ${need}, and this machine can spare ${formatBytes(usableBytes(machine))}`,
    fitting ? `it fits with --context-window ${fitting}` : adviseSmaller(machine),
  );
}
