import { PROVIDERS } from '../protocol/providers.ts';
import fs from 'node:fs';
import path from 'node:path';
import { UsageError } from '../base/errors.ts';
import { realPathSoFar, withSlashes } from '../base/paths.ts';
import type { Mode, Tier } from '../protocol/choices.ts';
import { type Scope, type TaskView, parseSecretGrant } from './access.ts';
import { type Environment, findFolders } from './folders.ts';
import type { ModelSettings } from './model-settings.ts';
import { loadUserSettings } from './settings-file.ts';
import type { HookSettings, McpServerSettings, SettingsFile } from './settings-schema.ts';
import { type WorkspaceFiles, readWorkspaceFiles, trustState } from './trust.ts';

export interface RuleLists {
  readonly allow: readonly string[];
  readonly ask: readonly string[];
  readonly deny: readonly string[];
}

/** The options of one launch. A port is published only by whoever starts Paddock, never by a file. */
export type LaunchFlags = SettingsFile & { readonly publish?: readonly number[] };

/** Flags, environment, trusted workspace settings and user settings, merged in that order of precedence. */
export interface Settings {
  readonly scope: Scope;
  readonly environment: Environment;
  readonly mode: Mode;
  /** The default check of a run. */
  readonly until?: string;
  /** Whether checkpoints are taken. */
  readonly undo: boolean;
  readonly allowTrustd?: boolean;
  /** Absent for the strongest tier that works. */
  readonly sandbox: Tier | undefined;
  readonly limits: NonNullable<SettingsFile['limits']>;
  readonly tasks: NonNullable<SettingsFile['tasks']>;
  readonly publish: readonly number[];
  readonly rules: RuleLists;
  readonly secrets: NonNullable<SettingsFile['secrets']>;
  readonly model: ModelSettings;
  readonly mcpServers: Readonly<Record<string, McpServerSettings>>;
  readonly hooks: { readonly user?: HookSettings; readonly workspace?: HookSettings };
  /** The part that the workspace's own files give, while they have an effect. */
  readonly own?: SettingsFile;
  /** What the user should hear: settings that were left out, and grants that name nothing. */
  readonly warnings: readonly { readonly kind: 'trust' | 'settings'; readonly message: string }[];
}

/**
 * `workspace` is absolute, with links resolved. Relative paths in `flags` start at the current folder. `earlier` is
 * the `own` that running chats have had so far.
 */
export function loadSettings(
  workspace: string,
  flags: LaunchFlags,
  environment: Environment,
  { earlier, task }: { readonly earlier?: SettingsFile; readonly task?: TaskView } = {},
): Settings {
  const folders = { ...findFolders(environment), closed: task?.closed };
  const origin = task?.origin ?? workspace;
  const user = loadUserSettings(folders);
  const files = readWorkspaceFiles(task?.originals ?? workspace);
  const trust = files && trustState(folders, origin, files);
  const kept = earlier && trust !== 'untrusted' && trust !== 'trusted' ? narrowed(earlier, files) : undefined;
  const obeyed = trust === 'trusted' ? files?.parse() : kept;
  const own = obeyed ?? {};
  const layers = [flags, fromEnvironment(environment), own, user];

  const first = <Key extends keyof SettingsFile>(key: Key): SettingsFile[Key] => firstOf(layers, key);
  // Lists add up, so a workspace can never drop one of the user's deny rules.
  const all = <T>(pick: (layer: SettingsFile) => readonly T[] | undefined): T[] => [
    ...new Set(layers.flatMap((layer) => pick(layer) ?? [])),
  ];
  const paths = (key: 'allowRead' | 'allowWrite'): string[] =>
    all((layer) => layer[key]?.map((name) => grantedPath(name, layer === flags ? '.' : origin, folders.home)));
  const secrets = all((layer) => layer.allowSecrets);
  const grants = {
    read: [...paths('allowRead'), ...(task?.grants.read ?? [])],
    write: [...paths('allowWrite'), ...(task?.grants.write ?? [])],
    hosts: [...all((layer) => layer.allowHosts), ...secrets.flatMap((grant) => parseSecretGrant(grant).host ?? [])],
    secrets,
    env: all((layer) => layer.allowEnv),
  };

  const warnings: Settings['warnings'][number][] = [...grants.read, ...grants.write]
    .filter((granted) => !fs.existsSync(granted))
    .map((granted) => ({ kind: 'settings', message: `The granted path ${granted} does not exist.` }));
  if (files && trust !== 'trusted') {
    const state = trust === 'changed' ? 'changed since you trusted them' : 'are not trusted';
    const message = `This workspace's own settings (${files.names.join(', ')}) ${state}, so ${kept ? 'only what narrows them has an effect' : 'they have no effect'}. Review them with \`paddock trust\`.`;
    warnings.push({ kind: 'trust', message });
  }

  return {
    scope: { workspace, folders, grants, task },
    environment,
    mode: first('mode') ?? 'auto',
    until: first('until'),
    undo: first('undo') ?? true,
    sandbox: first('sandbox'),
    allowTrustd: first('allowTrustd'),
    publish: flags.publish ?? [],
    limits: { ...user.limits, ...own.limits },
    tasks: { ...user.tasks, ...own.tasks },
    rules: {
      allow: all((layer) => layer.rules?.allow),
      ask: all((layer) => layer.rules?.ask),
      deny: all((layer) => layer.rules?.deny),
    },
    secrets: {
      ...user.secrets,
      ...own.secrets,
      patterns: all((layer) => layer.secrets?.patterns),
      exempt: all((layer) => layer.secrets?.exempt),
    },
    model: chooseModel(layers, own),
    mcpServers: { ...user.mcpServers, ...own.mcpServers },
    hooks: { user: user.hooks, workspace: own.hooks },
    own: obeyed,
    warnings,
  };
}

/** An edit ends the trust in a file. That must not lift its deny rules from a running chat, nor keep a new one out. */
function narrowed(earlier: SettingsFile, files: WorkspaceFiles | undefined): SettingsFile {
  const now = files?.parse() ?? {};
  const inBoth = (before: readonly string[] = [], after: readonly string[] = []): string[] =>
    before.filter((entry) => after.includes(entry));
  const inEither = (before: readonly string[] = [], after: readonly string[] = []): string[] => [
    ...new Set([...before, ...after]),
  ];
  const grants = (['allowHosts', 'allowRead', 'allowWrite', 'allowEnv', 'allowSecrets'] as const).map(
    (key) => [key, inBoth(earlier[key], now[key])] as const,
  );
  return {
    ...earlier,
    ...Object.fromEntries(grants),
    mode: earlier.mode === 'bypass' && now.mode !== 'bypass' ? undefined : earlier.mode,
    rules: {
      allow: inBoth(earlier.rules?.allow, now.rules?.allow),
      ask: inEither(earlier.rules?.ask, now.rules?.ask),
      deny: inEither(earlier.rules?.deny, now.rules?.deny),
    },
  };
}

function firstOf<Key extends keyof SettingsFile>(layers: readonly SettingsFile[], key: Key): SettingsFile[Key] {
  return layers.find((layer) => layer[key] !== undefined)?.[key];
}

function chooseModel(layers: readonly SettingsFile[], own: SettingsFile): ModelSettings {
  const providerOf = (layer: SettingsFile): ModelSettings['provider'] =>
    layer.provider ?? (layer.baseUrl === undefined ? undefined : 'openai-compatible');
  const chooser = layers.findIndex((layer) => providerOf(layer) !== undefined);
  const provider = layers[chooser] && providerOf(layers[chooser]);
  // A weaker layer's address and model were meant for its own provider, and a key must not follow them elsewhere.
  const relevant = layers.filter(
    (layer, index) => index <= chooser || [undefined, provider].includes(providerOf(layer)),
  );
  return {
    provider,
    baseUrl: firstOf(relevant, 'baseUrl'),
    model: firstOf(relevant, 'model'),
    contextWindow: firstOf(relevant, 'contextWindow'),
    maxOutputTokens: firstOf(relevant, 'maxOutputTokens'),
    smallModel: firstOf(relevant, 'smallModel'),
    reasoning: firstOf(relevant, 'reasoning'),
    modelTimeoutSeconds: firstOf(layers, 'modelTimeoutSeconds'),
    llamaServer: firstOf(layers, 'llamaServer'),
    addressFromWorkspace: relevant.find((layer) => layer.baseUrl !== undefined) === own,
    withoutGeneralKey: layers[chooser] === own,
  };
}

function fromEnvironment({ PADDOCK_PROVIDER, PADDOCK_BASE_URL, PADDOCK_MODEL }: Environment): SettingsFile {
  const provider = PROVIDERS.find((name) => name === PADDOCK_PROVIDER);
  if (PADDOCK_PROVIDER && !provider) {
    throw new UsageError(`PADDOCK_PROVIDER is "${PADDOCK_PROVIDER}"`, `set it to one of ${PROVIDERS.join(', ')}`);
  }
  return { provider, baseUrl: PADDOCK_BASE_URL || undefined, model: PADDOCK_MODEL || undefined };
}

/** The absolute, real path that a grant names. */
export function grantedPath(name: string, base: string, home: string): string {
  return realPathSoFar(path.resolve(base, /^~(\/|$)/.test(withSlashes(name)) ? path.join(home, name.slice(1)) : name));
}
