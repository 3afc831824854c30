// Brings a task's commits into the user's repository. Git never reads the settings or the hooks of the copy.
import { ownRepository } from './other-work.ts';
import { statOf } from '../../../security/protection/reading.ts';
import { removeTree } from '../../../base/remove-tree.ts';
import { holdsAny } from './secrets.ts';
import type { TaskRecord } from '../records.ts';
import type { Settings } from '../../../config/settings.ts';
import { type Repository, repositoryAt } from '../../../security/protection/git-layout.ts';
import type { Places } from '../places.ts';
import { PaddockError, UsageError } from '../../../base/errors.ts';
import { type Git, findGit, readRefs, withPlainGit } from '../../../security/protection/plain-git.ts';
import type { Environment } from '../../../config/folders.ts';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const TIMEOUT_MS = 300_000;

export interface BranchRequest {
  readonly name: string;
  readonly settings: Settings;
  readonly task: TaskRecord;
  readonly places: Places;
  /** What the task changed, for a last commit of whatever it has not committed. */
  readonly paths: readonly string[];
  /** The user's commit that the task was updated to. */
  readonly updatedTo?: string;
  readonly standIns: readonly string[];
  readonly dryRun?: boolean;
}

export function makeBranch(request: BranchRequest): void {
  const {
    name,
    task,
    places,
    settings: { scope, environment },
  } = request;
  const [users, program] = [repositoryAt(task.root), findGit(scope)];
  if (!users || !program || !statOf(path.join(places.root, '.git'))?.isDirectory()) {
    throw new UsageError('a branch needs git, and a task that began in a repository', 'leave out --branch');
  }
  const inUsers = (...args: string[]): string | undefined => {
    const { status, stdout } = spawnSync(program, args, { cwd: task.root, env: environment, encoding: 'utf8' });
    return status === 0 ? stdout.trim() : undefined;
  };
  const ref = `refs/heads/${name}`;
  const refs = readRefs(users, scope);
  if (name.startsWith('-') || name === 'HEAD' || inUsers('check-ref-format', ref) === undefined) {
    throw new UsageError(`${name} is no name for a branch`, 'choose another');
  }
  if (refs.has(ref)) {
    throw new PaddockError('exists', `the branch ${name} exists already`, { hint: 'choose another name' });
  }

  const [, person = 'Paddock', email = 'paddock@localhost'] =
    /^(.*) <(.*)>/.exec(inUsers('var', 'GIT_COMMITTER_IDENT') ?? '') ?? [];
  const identity = {
    GIT_AUTHOR_NAME: person,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: person,
    GIT_COMMITTER_EMAIL: email,
  };
  const { commit, pack } = packTask(request, users, refs, identity);
  if (request.dryRun) return;
  // Git checks each object, as it would after a fetch.
  withPlainGit(scope, users, refs, (git) => must(git)(['index-pack', '--strict', '--stdin'], pack), {
    timeout: TIMEOUT_MS,
  });
  if (inUsers('update-ref', '-m', `task ${task.id}`, ref, commit, '') === undefined) {
    throw new PaddockError('failed', `git could not make the branch ${name}`, { hint: 'choose another name' });
  }
}

function packTask(
  { task, places, settings: { scope }, paths, standIns, updatedTo }: BranchRequest,
  users: Repository,
  refs: ReadonlyMap<string, string>,
  identity: Environment,
): { commit: string; pack: Buffer } {
  const scratch = fs.mkdtempSync(path.join(places.state, 'branch-'));
  const own = ownRepository(places);
  fs.mkdirSync(path.join(scratch, 'info'));
  fs.writeFileSync(
    path.join(scratch, 'info/alternates'),
    [own, users].map(({ common }) => `${common}/objects\n`).join(''),
  );
  const env = {
    ...identity,
    GIT_OBJECT_DIRECTORY: scratch,
    GIT_INDEX_FILE: path.join(scratch, 'index'),
    GIT_WORK_TREE: places.root,
  };
  const work = (plain: Git): { commit: string; pack: Buffer } => {
    const git = must(plain);
    const line = (args: readonly string[], input?: string): string => git(args, input).toString().trim();
    const head = readRefs(own, scope).get('HEAD');
    // The user's commits that an update brought in are part of what the task worked on.
    const fork = head && updatedTo ? plain(['merge-base', head, updatedTo])?.toString().trim() : undefined;
    const newer = fork === undefined || fork === updatedTo ? undefined : updatedTo;
    const brought = fork && newer ? git(['diff-tree', '-r', '--name-only', '-z', fork, newer]) : Buffer.alloc(0);
    const parents = [newer && fork === head ? undefined : head, newer].filter((parent) => parent !== undefined);
    git(['read-tree', head ?? '--empty']);
    git(
      ['-C', places.root, 'update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
      Buffer.concat([brought, Buffer.from(paths.map((name) => `${name}\0`).join(''), 'latin1')]),
    );
    const tree = line(['write-tree']);
    const commit =
      head && !newer && line(['rev-parse', `${head}^{tree}`]) === tree
        ? head
        : line(['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])], `${task.title}\n`);
    const range = [commit, ...[...refs].flatMap(([name, id]) => (name.startsWith('refs/') ? `^${id}` : [])), ''].join(
      '\n',
    );
    if (standIns.length > 0) {
      const objects = git(['rev-list', '--objects', '--no-object-names', '--stdin'], range);
      if (holdsAny(git(['cat-file', '--batch'], objects), standIns)) {
        throw new PaddockError('conflict', "the task's commits hold a stand-in for one of your secrets", {
          hint: `have it taken out with \`paddock task reply ${task.id}\`, or leave out --branch`,
        });
      }
    }
    const packed = line(['pack-objects', '--revs', '-q', path.join(scratch, 'task')], range);
    return { commit, pack: fs.readFileSync(path.join(scratch, `task-${packed}.pack`)) };
  };
  try {
    return (
      withPlainGit(scope, users, refs, work, { env, timeout: TIMEOUT_MS }) ?? { commit: '', pack: Buffer.alloc(0) }
    );
  } finally {
    removeTree(scratch);
  }
}

function must(git: Git): (...call: Parameters<Git>) => Buffer {
  return (args, input) => {
    const output = git(args, input);
    if (output) return output;
    throw new PaddockError('failed', `git failed on the task's commits, at \`${args.join(' ')}\``, {
      hint: 'leave out --branch',
    });
  };
}
