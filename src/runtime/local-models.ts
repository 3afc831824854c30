// The models that run on this machine.
import type { Settings } from '../config/settings.ts';
import { type Machine, measureMachine } from '../models/local/fit.ts';

export { discoverServers } from '../models/index.ts';
export { likelyFits, usableBytes } from '../models/local/fit.ts';
export { listModels, removeModel } from '../models/local/library.ts';
export { inspectModelFile, requireTools } from '../models/local/model-file.ts';
export { pullModel } from '../models/local/pull.ts';
export { RECOMMENDED, RECOMMENDED_AS_OF, bestFor } from '../models/local/recommended.ts';
export { tryModel } from '../models/trial.ts';

/** Only the engine can tell which GPUs it can use. Without one installed, the main memory alone counts. */
export async function thisMachine({ model, environment, scope, sandbox }: Settings): Promise<Machine> {
  const { measureWithEngine } = await import('../models/local/index.ts');
  const options = { settings: model, environment, folders: scope.folders, tier: sandbox, writable: [scope.workspace] };
  return measureWithEngine(options).catch(() => measureMachine());
}
