import * as z from 'zod';
import { UsageError } from '../../base/errors.ts';
import { isRecord } from '../../base/json.ts';
import { LiveSettings, parseSettings, resolveWorkspace, settingsSchemas } from '../../runtime/settings.ts';
import type { Options } from './api.d.ts';

// `loadSettings` takes other keys from files alone, and a limit that is silently dropped is worse than an error.
const callerSettings = settingsSchemas().settings.pick({
  provider: true,
  baseUrl: true,
  model: true,
  contextWindow: true,
  mode: true,
  sandbox: true,
  allowHosts: true,
  allowRead: true,
  allowWrite: true,
  allowEnv: true,
  allowSecrets: true,
  undo: true,
  rules: true,
});

/** Strict, so that a misplaced `mode: 'plan'` is not passed over. */
export const commonOptions = z.strictObject({
  workspace: z.string().min(1).optional(),
  settings: z.unknown().optional(),
  env: z.custom(isRecord).optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

/** Callers need not have a type checker. */
export function checkArguments(name: string, schema: z.ZodType, value: unknown): void {
  const { error } = schema.safeParse(value);
  if (error) throw new UsageError(`${name} was called wrongly:\n${z.prettifyError(error)}`, 'see docs/library.md');
}

export function settingsOf({ workspace, settings = {}, env = process.env }: Options): LiveSettings {
  const flags = parseSettings(JSON.stringify(settings), 'the option "settings"', callerSettings);
  return new LiveSettings(resolveWorkspace(workspace), flags, env);
}
