import { PROVIDERS } from '../../protocol/providers.ts';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { SettingsFile } from '../../config/settings-schema.ts';
import { MODES, TIERS, MIN_CONTEXT_WINDOW } from '../../protocol/choices.ts';
import { LiveSettings, resolveWorkspace } from '../../runtime/settings.ts';
import { workspaceOption } from './workspace-option.ts';

type SameAsSettings = 'mode' | 'sandbox' | 'allowRead' | 'allowWrite' | 'allowEnv' | 'undo';
type ModelFlags = 'provider' | 'baseUrl' | 'model' | 'contextWindow' | 'reasoning';

export interface SettingsOptions extends Pick<SettingsFile, SameAsSettings | ModelFlags> {
  readonly workspace?: string;
  readonly allowHost?: string[];
  readonly allowSecret?: string[];
  readonly publish?: number[];
}

export function addAccessOptions(command: Command): Command {
  return command
    .addOption(workspaceOption())
    .addOption(new Option('--mode <mode>', 'what may happen without a question (default: auto)').choices(MODES))
    .addOption(new Option('--sandbox <tier>', 'the confinement (default: the strongest that works)').choices(TIERS))
    .option('--allow-host <host[:port]>', 'let commands and fetches reach a host; may repeat', collect)
    .option('--allow-read <path>', 'let tools read a path outside the workspace; may repeat', collect)
    .option('--allow-write <path>', 'let tools write a path outside the workspace; may repeat', collect)
    .option('--allow-env <name>', 'pass an environment variable to commands; may repeat', collect)
    .option(
      '--allow-secret <name[=host]>',
      'send a secret to a host, or without one give commands its real value; may repeat',
      collect,
    )
    .option('--no-undo', 'take no checkpoints, so that nothing can be undone');
}

export function publishOption(): Option {
  return new Option(
    '--publish <port>',
    "make a server in the sandbox answer on this machine's loopback; may repeat",
  ).argParser((text, earlier?: readonly number[]) => [...(earlier ?? []), wholeNumber(1, 65_535)(text)]);
}

export function addModelOptions(command: Command): Command {
  return command
    .addOption(new Option('--provider <name>', 'who serves the model').choices(PROVIDERS))
    .option('--base-url <url>', "the server's address; alone, it means openai-compatible")
    .option('--model <name>', 'the model')
    .option('--context-window <tokens>', "the model's context size", wholeNumber(MIN_CONTEXT_WINDOW))
    .addOption(
      new Option('--reasoning <effort>', 'how hard the model thinks').choices(['off', 'low', 'medium', 'high']),
    );
}

export function resolveSettings(options: SettingsOptions): LiveSettings {
  const { workspace, allowHost, allowSecret, ...flags } = options;
  return new LiveSettings(
    resolveWorkspace(workspace),
    { ...flags, allowHosts: allowHost, allowSecrets: allowSecret, undo: flags.undo ? undefined : flags.undo },
    process.env,
  );
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  return (text) => {
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (!(value >= least && value <= most)) throw new InvalidArgumentError(`It must be a whole number ${range}.`);
    return value;
  };
}

export function collect(value: string, earlier: readonly string[] = []): string[] {
  if (value === '') throw new InvalidArgumentError('It must not be empty.');
  return [...earlier, value];
}
