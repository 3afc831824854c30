// Takes rules, hooks and MCP servers over from Claude Code and Codex.
import { agentFoldersOf } from '../../security/gate/unasked.ts';
import { requireText } from '../../base/text.ts';
import { redactorFor } from '../../security/secrets/open-redactor.ts';
import { readSmallFile } from '../../base/small-file.ts';
import { parseSettings } from '../../config/settings-text.ts';
import { listFolder } from '../../security/protection/reading.ts';
import { isWithin, realPathSoFar } from '../../base/paths.ts';
import { fromCodexRules, fromCodexSettings } from './codex.ts';
import { fromClaudeServers, fromClaudeSettings } from './claude.ts';
import { UsageError, messageOf } from '../../base/errors.ts';
import type { SettingsFile } from '../../config/settings-schema.ts';
import type { Settings } from '../../config/settings.ts';
import { type SettingChange, changeUserSettings, loadUserSettings } from '../../config/settings-file.ts';
import { type Finding, left } from './findings.ts';
import path from 'node:path';
import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';

const MAX_FILE_BYTES = 64 * 1024 * 1024;

export interface ImportPlan {
  /** A line each, redacted. */
  readonly taken: readonly string[];
  readonly left: readonly string[];
  /** Writes what is `taken`, and says where. */
  apply(): string;
}

type Source = readonly [file: string, read: (text: string) => Finding[]];

export function planImport({ scope, environment }: Settings): ImportPlan {
  const { workspace, folders } = scope;
  const { claude, codex } = agentFoldersOf(scope);
  const json = (text: string): unknown => parseSettings(text, 'it', z.unknown());
  const ofCodex = (folder: string): Source[] => [
    [path.join(folder, 'config.toml'), (text) => fromCodexSettings(parseToml(text))],
    [path.join(folder, 'hooks.json'), (text) => fromClaudeSettings(json(text))],
    ...listFolder(path.join(folder, 'rules'))
      .filter(({ name }) => name.endsWith('.rules'))
      .map(({ name }): Source => [path.join(folder, 'rules', name), fromCodexRules]),
  ];
  const ofClaude = (file: string): Source => [file, (text) => fromClaudeSettings(json(text))];
  const users: Source[] = [
    ofClaude(path.join(claude, 'settings.json')),
    [
      path.join(claude === path.resolve(environment.CLAUDE_CONFIG_DIR ?? '/') ? claude : folders.home, '.claude.json'),
      (text) => fromClaudeServers(JSON.parse(text), workspace),
    ],
    ...ofCodex(codex),
  ];
  const own =
    workspace === folders.home
      ? []
      : [
          ...['settings.json', 'settings.local.json'].map((name) => ofClaude(path.join(workspace, '.claude', name))),
          ...ofCodex(path.join(workspace, '.codex')),
        ];
  const ownFile = path.join(workspace, '.paddock/config.json');
  // A repository's settings stay the repository's, and so wait for `paddock trust`.
  const redactor = redactorFor(environment);
  const shareable = (finding: Finding): Finding => {
    const text = JSON.stringify(finding);
    return finding.kind === 'left' || redactor.text(text) === text
      ? finding
      : left(`a ${finding.kind}`, "it holds a secret, and the workspace's settings may be committed");
  };
  const targets = [
    new Target(folders.settingsFile, users),
    new Target(
      ownFile,
      own
        .filter(([file]) => isWithin(workspace, realPathSoFar(file)))
        .map(([file, read]) => [file, (text) => read(text).map(shareable)]),
    ),
  ];
  return {
    taken: redactor.value(
      targets.flatMap(({ taken }, index) => taken.map((line) => (index === 0 ? line : `${line}, in this workspace`))),
    ),
    left: redactor.value(targets.flatMap((target) => target.left)),
    apply() {
      const changed = targets.filter(({ taken }) => taken.length > 0);
      if (changed.some(({ file }) => file === ownFile) && realPathSoFar(ownFile) !== ownFile) {
        throw new UsageError(`${ownFile} is behind a link`, 'remove that link');
      }
      for (const { file, changes } of changed) changeUserSettings({ settingsFile: file }, changes);
      return changed
        .map(({ file }) => `Saved in ${file}${file === ownFile ? ', which has an effect after `paddock trust`' : ''}.`)
        .join(' ');
    },
  };
}

/** One settings file, with what it does not have yet. */
class Target {
  readonly file: string;
  readonly taken: string[] = [];
  readonly left: string[] = [];
  readonly changes: SettingChange[] = [];
  #settings: SettingsFile | undefined;

  constructor(file: string, sources: readonly Source[]) {
    this.file = file;
    for (const [source, read] of sources) for (const finding of findingsIn(source, read)) this.#add(finding, source);
  }

  #add(finding: Finding, source: string): void {
    if (finding.kind === 'left') return void this.left.push(`${finding.what} (${source}): ${finding.why}`);
    const settings = (this.#settings ??= loadUserSettings({ settingsFile: this.file }));
    const isNew = (list: unknown[], value: unknown): boolean =>
      !list.some((each) => JSON.stringify(each) === JSON.stringify(value)) && list.push(value) > 0;
    const take = (keys: SettingChange['path'], value: unknown, line: string): void => {
      this.changes.push({ path: keys, value });
      this.taken.push(line);
    };
    if (finding.kind === 'rule') {
      const { verdict, rule } = finding;
      if (isNew(((settings.rules ??= {})[verdict] ??= []), rule)) {
        take(['rules', verdict, -1], rule, `the ${verdict} rule ${rule}`);
      }
    } else if (finding.kind === 'hook') {
      const { event, group } = finding;
      if (isNew(((settings.hooks ??= {})[event] ??= []), group)) {
        take(['hooks', event, -1], group, `the ${event} hook ${JSON.stringify(group.hooks[0]?.command)}`);
      }
    } else if (!Object.hasOwn((settings.mcpServers ??= {}), finding.name)) {
      const { name, server } = finding;
      settings.mcpServers[name] = server;
      take(
        ['mcpServers', name],
        server,
        `the MCP server ${name}: ${server.url ?? [server.command, ...(server.args ?? [])].join(' ')}`,
      );
    }
  }
}

function findingsIn(file: string, read: Source[1]): Finding[] {
  try {
    const text = readSmallFile(file, MAX_FILE_BYTES)?.text;
    return text === undefined ? [] : read(requireText(text, 'it'));
  } catch (error) {
    // A parser quotes the lines around a fault, which may hold a key.
    return [left('the whole file', messageOf(error).split(/\n|, \.{0,3}"/, 1)[0] ?? '')];
  }
}
