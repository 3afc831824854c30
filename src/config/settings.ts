import fs from 'node:fs';
import path from 'node:path';
import { UsageError } from '../base/errors.ts';
import { realPathSoFar, withSlashes } from '../base/paths.ts';
import { type Mode, type Tier, PROVIDERS } from '../protocol/choices.ts';
import type { Scope } from './access.ts';
import { type Environment, findFolders } from './folders.ts';
import type { ModelSettings } from './model-settings.ts';
import { loadUserSettings } from './settings-file.ts';
import type { McpServerSettings, SettingsFile } from './settings-schema.ts';
import { readWorkspaceFiles, trustState } from './trust.ts';

export interface RuleLists {
  readonly allow: readonly string[];
  readonly ask: readonly string[];
  readonly deny: readonly string[];
}

/** Flags, environment, trusted workspace settings and user settings, merged in that order of precedence. */
export interface Settings {
  readonly scope: Scope;
  readonly environment: Environment;
  readonly mode: Mode;
  /** Absent for the strongest tier that works. */
  readonly sandbox: Tier | undefined;
  readonly limits: NonNullable<SettingsFile['limits']>;
  readonly rules: RuleLists;
  readonly secrets: NonNullable<SettingsFile['secrets']>;
  readonly model: ModelSettings;
  readonly mcpServers: Readonly<Record<string, McpServerSettings>>;
  /** What the user should hear: settings that were left out, and grants that name nothing. */
  readonly warnings: readonly { readonly kind: 'trust' | 'settings'; readonly message: string }[];
}

/** `workspace` is absolute, with links resolved. Relative paths in `flags` start at the current folder. */
export function loadSettings(workspace: string, flags: SettingsFile, environment: Environment): Settings {
  const folders = findFolders(environment);
  const user = loadUserSettings(folders);
  const files = readWorkspaceFiles(workspace);
  const trust = files && trustState(folders, workspace, files);
  const own = (trust === 'trusted' && files?.parse()) || {};
  const layers = [flags, fromEnvironment(environment), own, user];

  const first = <Key extends keyof SettingsFile>(key: Key): SettingsFile[Key] => firstOf(layers, key);
  // Lists add up, so a workspace can never drop one of the user's deny rules.
  const all = <T>(pick: (layer: SettingsFile) => readonly T[] | undefined): T[] => [
    ...new Set(layers.flatMap((layer) => pick(layer) ?? [])),
  ];
  const paths = (key: 'allowRead' | 'allowWrite'): string[] =>
    all((layer) => layer[key]?.map((name) => grantedPath(name, layer === flags ? '.' : workspace, folders.home)));
  const grants = {
    read: paths('allowRead'),
    write: paths('allowWrite'),
    hosts: all((layer) => layer.allowHosts),
    env: all((layer) => layer.allowEnv),
  };

  const warnings: Settings['warnings'][number][] = [...grants.read, ...grants.write]
    .filter((granted) => !fs.existsSync(granted))
    .map((granted) => ({ kind: 'settings', message: `The granted path ${granted} does not exist.` }));
  if (files && trust !== 'trusted') {
    const state = trust === 'changed' ? 'changed since you trusted them' : 'are not trusted';
    const message = `This workspace's own settings (${files.names.join(', ')}) ${state}, so they have no effect. Review them with \`paddock trust\`.`;
    warnings.push({ kind: 'trust', message });
  }

  return {
    scope: { workspace, folders, grants },
    environment,
    mode: first('mode') ?? 'auto',
    sandbox: first('sandbox'),
    limits: { ...user.limits, ...own.limits },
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
    warnings,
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
    reasoning: firstOf(relevant, 'reasoning'),
    modelTimeoutSeconds: firstOf(layers, 'modelTimeoutSeconds'),
    llamaServer: firstOf(layers, 'llamaServer'),
    addressFromWorkspace: relevant.find((layer) => layer.baseUrl !== undefined) === own,
    providerFromWorkspace: layers[chooser] === own,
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
