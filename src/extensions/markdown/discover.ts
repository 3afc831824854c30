// Finds skills, commands and named subagents. Each is a Markdown file with front matter.
import { surroundingsOf } from '../../security/protection/git-layout.ts';
import { type Origin, agentFoldersOf } from '../../security/gate/unasked.ts';
import { requireText } from '../../base/text.ts';
import { readSmallFile } from '../../base/small-file.ts';
import { parseFrontMatter, splitFrontMatter } from './front-matter.ts';
import { messageOf } from '../../base/errors.ts';
import { listFolder, statOf } from '../../security/protection/reading.ts';
import { isWithin, realPathSoFar } from '../../base/paths.ts';
import { asCommand } from '../../protocol/chat.ts';
import type { Scope } from '../../config/access.ts';
import path from 'node:path';

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_OF_A_KIND = 500;
const MAX_DESCRIPTION_LENGTH = 1024;
const MAX_DEPTH = 3;
const FOLDERS = {
  skill: ['.paddock/skills', '.agents/skills', '.claude/skills', '.codex/skills'],
  command: ['.paddock/commands', '.claude/commands', '.codex/prompts'],
  subagent: ['.paddock/agents', '.claude/agents'],
} as const;

export interface Definition {
  readonly kind: keyof typeof FOLDERS;
  readonly name: string;
  readonly description: string;
  /** Absolute. For the user's own, with links resolved. */
  readonly file: string;
  readonly origin: Origin;
  readonly fields: Readonly<Record<string, unknown>>;
}

export interface Discovery {
  readonly definitions: readonly Definition[];
  readonly broken: readonly { readonly file: string; readonly reason: string }[];
  /** Those that gave way to another of their name. */
  readonly shadowed: readonly Definition[];
}

export const NOTHING_FOUND: Discovery = { definitions: [], broken: [], shadowed: [] };

/** The user's own come first, so that a repository cannot put its words behind a name that they trust. */
export async function discover(scope: Scope): Promise<Discovery> {
  const { workspace, folders, isAlone } = scope;
  const top = surroundingsOf(scope) ?? workspace;
  const found = {
    definitions: [] as Definition[],
    broken: [] as Discovery['broken'][number][],
    shadowed: [] as Definition[],
  };
  const roots = [
    ...(isAlone ? [] : [['user', folders.home] as const]),
    ...(workspace === folders.home ? [] : [...new Set([workspace, top])].map((root) => ['workspace', root] as const)),
  ];
  const { claude, codex } = agentFoldersOf(scope);
  const usersFolder = (name: string): string => {
    const [first = '', rest = ''] = name.split('/');
    return path.join({ '.claude': claude, '.codex': codex }[first] ?? path.join(folders.home, first), rest);
  };
  for (const kind of ['skill', 'command', 'subagent'] as const) {
    const candidates = roots.flatMap(([origin, root]) =>
      FOLDERS[kind]
        .flatMap((folder) => filesIn(origin === 'user' ? usersFolder(folder) : path.join(root, folder), kind))
        .map((file) => ({ ...file, origin })),
    );
    for (const [index, { file, name, origin }] of candidates.entries()) {
      try {
        if (index >= MAX_OF_A_KIND) throw new Error(`there are more than ${MAX_OF_A_KIND} of its kind`);
        const real = realPathSoFar(file);
        if (origin === 'workspace' && !isWithin(top, real)) {
          throw new Error('it is a link that leads out of the workspace');
        }
        const definition = await define(kind, origin === 'user' ? real : file, name, origin);
        const rival = found.definitions.find((other) => other.kind === kind && other.name === definition.name);
        if (!rival) found.definitions.push(definition);
        else if (realPathSoFar(rival.file) !== real) found.shadowed.push(definition);
      } catch (error) {
        found.broken.push({ file, reason: messageOf(error) });
      }
    }
  }
  return found;
}

function filesIn(
  folder: string,
  kind: Definition['kind'],
  above: readonly string[] = [],
): { file: string; name: string }[] {
  return listFolder(folder)
    .filter(({ name }) => !name.startsWith('.'))
    .sort((one, other) => (one.name < other.name ? -1 : 1))
    .flatMap((entry) => {
      const inner = path.join(folder, entry.name);
      const skill =
        kind === 'skill' && ['SKILL.md', 'skill.md'].map((name) => path.join(inner, name)).find((file) => statOf(file));
      if (skill) return { file: skill, name: entry.name };
      if (kind !== 'skill' && /(?<!^README)\.md$/i.test(entry.name)) {
        return { file: inner, name: [...above, entry.name.slice(0, -3)].join(':') };
      }
      return entry.isFile() || above.length >= MAX_DEPTH - 1 ? [] : filesIn(inner, kind, [...above, entry.name]);
    });
}

async function define(kind: Definition['kind'], file: string, byPlace: string, origin: Origin): Promise<Definition> {
  const text = readSmallFile(file, MAX_FILE_BYTES)?.text;
  if (text === undefined) throw new Error('it is a link that leads nowhere');
  const { head, body } = splitFrontMatter(requireText(text, 'it'));
  const fields = await parseFrontMatter(head);
  const name = [kind === 'command' ? undefined : fields.name, byPlace.replace(/\s+/g, '-')].find(
    (each) => typeof each === 'string' && asCommand(`/${each}`)?.name === each,
  );
  if (typeof name !== 'string') throw new Error('its name must be of letters, digits and dashes');
  const given = [fields.description]
    .flat()
    .filter((part) => typeof part === 'string')
    .join(', ');
  const description = (given || (/[^#\s].*/.exec(body)?.[0] ?? '')).replace(/\s+/g, ' ').trim();
  if (description === '') throw new Error('it is empty');
  // Whole words, since half of a secret is not recognised.
  const clipped =
    description.length > MAX_DESCRIPTION_LENGTH
      ? description.slice(0, MAX_DESCRIPTION_LENGTH).replace(/\S*$/, '…')
      : description;
  return { kind, name, description: clipped, file, origin, fields };
}
