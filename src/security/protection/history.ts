import { createHash } from 'node:crypto';
import path from 'node:path';
import { withSlashes } from '../../base/paths.ts';
import type { Scope } from '../../config/access.ts';
import { type Repository, repositoryAt, upFrom } from './git-layout.ts';
import { type Git, hashOf, linesIn, readRefs, withPlainGit } from './plain-git.ts';
import type { Version } from './versions.ts';

const MAX_COMMITS = 10_000;
const BATCH = 500;

/** The commits that existed when the chat ran its first command. */
export class History {
  readonly #scope: Scope;
  readonly #tips = new Map<string, Set<string>>();

  constructor(scope: Scope, repositories: readonly Repository[]) {
    this.#scope = scope;
    for (const repository of repositories) {
      const known = this.#tips.get(repository.common) ?? [];
      this.#tips.set(repository.common, new Set([...known, ...readRefs(repository, scope).values()]));
    }
  }

  /** Whether one of them has this content at this path, taken from the top of any repository around it. */
  holds(file: string, { content }: Version): boolean {
    if (!content || /[\r\n]/.test(file)) return false;
    const around = [...upFrom(path.dirname(file))].flatMap((folder) => repositoryAt(folder) ?? []);
    const names = around.map(({ worktree }) => withSlashes(path.relative(worktree, file)));
    return around.some((repository, at) => {
      const tips = this.#tips.get(repository.common);
      if (!tips?.size || around.findIndex(({ common }) => common === repository.common) < at) return false;
      const hash = hashOf(repository);
      // Git may have given a checkout Windows line endings.
      const unixContent = Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
      const blobs = [content, unixContent].map((bytes) => objectId(hash, 'blob', bytes));
      return withPlainGit(this.#scope, repository, new Map(), (git) => search(git, { hash, tips, names, blobs }));
    });
  }
}

interface Search {
  readonly hash: string;
  readonly tips: ReadonlySet<string>;
  readonly names: readonly string[];
  readonly blobs: readonly string[];
}

function search(git: Git, { hash, tips: allTips, names, blobs }: Search): boolean {
  const [stored, storedAsUnix, ...resolved] = lookUp(git, [...blobs, ...allTips]);
  if (!stored && !storedAsUnix) return false;
  const tips = resolved.filter((id) => id !== undefined);
  const commits = linesIn(git(['rev-list', `--max-count=${MAX_COMMITS}`, '--stdin'], asInput(tips)));
  for (let start = 0; start < commits.length; start += BATCH) {
    const places = commits.slice(start, start + BATCH).flatMap((commit) => names.map((name) => ({ commit, name })));
    const ids = lookUp(
      git,
      places.map(({ commit, name }) => `${commit}:${name}`),
    );
    const place = places[ids.findIndex((id) => id !== undefined && blobs.includes(id))];
    if (!place) continue;
    const between = git(['rev-list', '--ancestry-path', '--stdin'], asInput([...tips, `^${place.commit}`]));
    const trees = place.name.split('/').map((_, depth, parts) => `${place.commit}:${parts.slice(0, depth).join('/')}`);
    return between !== undefined && areGenuine(git, hash, [...tips, ...linesIn(between), place.commit, ...trees]);
  }
  return false;
}

function lookUp(git: Git, names: readonly string[]): (string | undefined)[] {
  const lines = linesIn(git(['cat-file', '--batch-check=%(objectname)'], asInput(names)));
  return lines.map((line) => (/^[0-9a-f]+$/.test(line) ? line : undefined));
}

/** Commands can overwrite stored objects, and git does not check what it reads against the id. */
function areGenuine(git: Git, hash: string, names: readonly string[]): boolean {
  let rest = git(['cat-file', '--batch'], asInput(names)) ?? Buffer.alloc(0);
  return names.every(() => {
    const start = rest.indexOf('\n') + 1;
    const [id, type = '', size] = rest.toString('latin1', 0, start).trim().split(' ');
    const body = rest.subarray(start, start + Number(size));
    rest = rest.subarray(start + body.length + 1);
    return objectId(hash, type, body) === id;
  });
}

export function objectId(hash: string, type: string, body: Buffer): string {
  return createHash(hash).update(`${type} ${body.length}\0`).update(body).digest('hex');
}

function asInput(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}
