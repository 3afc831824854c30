import path from 'node:path';
import { isWithin } from '../../base/paths.ts';
import { type Reach, ancestorsOf, isInAny } from './reach.ts';

/** What a command could see when it ran. */
export interface View {
  readonly workspace: string;
  readonly reach: Reach;
  /** System folders and toolchains. */
  readonly readable: readonly string[];
  /** The command's own temporary folders. */
  readonly scratch: readonly string[];
  /** What $TMPDIR names. */
  readonly temporary: string;
  /** Whether `localhost` is the chat's own, so that the machine's servers seem to be down. */
  readonly ownLoopback?: boolean;
  /** The folder that holds the objects of the workspace's repository. */
  readonly gitFolder?: () => string | undefined;
  /** A task's dependency folders, which are mount points. */
  readonly overlays?: readonly string[];
}

const MAX_LABELS = 4;
const MAX_LINE = 1000;
// Node's recursive mkdir reports a read-only folder as missing.
const REFUSED =
  /read-only file system|resource busy|permission denied|not permitted|\bE(?:ROFS|BUSY|ACCES|PERM)\b|ENOENT.*, mkdir '/i;
const READ_ONLY = /read-only file system|\bEROFS\b/i;
// Git says this, goes on with the other files, and may even exit 0.
const SKIPPED_BY_GIT = /unable to unlink (?:old )?'(.+)': /;
const MISSING =
  /no such file or directory|directory nonexistent|\bENOENT\b|does not appear to be a git repository|alternate object path|object directory .* does not exist/i;
const NO_REPOSITORY = /not a git repository/i;
const NOT_CONNECTED = /connection refused|\bECONNREFUSED\b|(?:failed to|could not|couldn't|can't) connect/i;
const LOOPBACK = /\blocalhost\b|\b127\.0\.0\.1\b|::1\b/;

const REMOVING = /(?:cannot|failed to) remove/;
// A quoted name, or else a bare word.
const NAMES = /['"‘]([^'"’]+)['"’]|([^\s'"‘’:,()[\]]+)/g;

/** Errors that name no path. */
const KNOWN_ERRORS = [
  {
    pattern: /: fetch failed$/,
    label:
      "Before Node 22.21, fetch ignores the sandbox's proxy, and reaches only localhost. It then needs permissions.unconfined.",
  },
  {
    pattern: /^paddock: git pull would change/,
    label: 'The pull was stopped before it changed anything. Run it again with the permissions named above.',
  },
  {
    pattern: /ERR_PNPM_UNEXPECTED_STORE/,
    label:
      'node_modules was made with the user\'s own pnpm store. Run the command again with permissions.write: ["~/.local/share/pnpm/store"].',
  },
  {
    pattern:
      /network is unreachable|could not resolve host|temporary failure in name resolution|\bE(?:NETUNREACH|AI_AGAIN)\b/i,
    label:
      'Commands reach the network only through the HTTP proxy in $https_proxy. Ask for a host with permissions.hosts; ' +
      'a program that cannot use a proxy, such as ssh, needs permissions.unconfined.',
  },
  {
    pattern: /no usable sandbox|failed to move to new namespace|unshare failed|(?:create|creating) new namespace/i,
    label:
      'A command cannot make a sandbox of its own. Start Chromium with --no-sandbox; containers need permissions.unconfined.',
  },
  {
    pattern: /failed to sign the data|couldn't load public key/i,
    label:
      "The user's signing keys are out of reach. A signed commit needs permissions.unconfined; or ask whether it may go unsigned.",
  },
];

const THROUGH_A_LINK =
  'What is read-only here is a protected file, or a link to one. If it must change, name it in permissions.write.';

const OWN_LOOPBACK =
  'In the sandbox, localhost has only the servers that your commands started. For one of the user\'s, run the command again with permissions.hosts: ["localhost:PORT"].';
const FROM_THE_TOP = ' If the command had changed folder, this is not the path that it meant.';

/**
 * Labels the errors in a command's output that the policy explains. It never looks up a path that the output names, so
 * a label does not tell whether a path that is out of reach exists.
 */
export function explainDenials(output: string, view: View): string[] {
  const labels = new Set<string>();

  for (const line of output.split('\n')) {
    const label = line.length <= MAX_LINE ? explainLine(line, view) : undefined;
    if (label) labels.add(label);
    if (labels.size === MAX_LABELS) break;
  }
  return [...labels];
}

function explainLine(line: string, view: View): string | undefined {
  const known = KNOWN_ERRORS.find(({ pattern }) => pattern.test(line));
  if (known) return known.label;
  if (view.ownLoopback && NOT_CONNECTED.test(line) && LOOPBACK.test(line)) return OWN_LOOPBACK;
  const mounted =
    /resource busy|\bEBUSY\b/i.test(line) &&
    view.overlays?.map((folder) => path.basename(folder)).find((name) => line.includes(name));
  if (mounted) return `In a task, ${mounted} can be emptied but not removed or renamed. Go on with the empty folder.`;
  if (NO_REPOSITORY.test(line)) return explainRepository(view);

  const refused = REFUSED.test(line);
  if (!refused && !MISSING.test(line)) return undefined;
  const names = [...line.matchAll(NAMES)].map(([, quoted, bare]) => quoted ?? bare ?? '');
  // A line usually starts with the program's own name, and ends with the path that it failed on.
  const targets = names.slice(names.length > 1 && line.startsWith(`${names[0]}: `) ? 1 : 0).reverse();
  // `sed -i` names only its own temporary file.
  const isSed = /^sed: cannot rename .*busy/.test(line);
  for (const name of isSed ? view.reach.covers.map(({ file }) => file) : targets) {
    // Git needs all of a borrowed store, and names one object.
    const target = path.resolve(view.workspace, name.replace(/(?<=\/objects)\/(?:[\da-f]{2}|pack|info)\b.*/, ''));
    const label = (REMOVING.test(line) && explainRemoval(target, view)) || explainPath(target, refused, view);
    if (label) return label + adviceForGit(line) + (name.startsWith('../') ? FROM_THE_TOP : '');
  }
  if (isInAny(view.reach.write, view.workspace)) return READ_ONLY.test(line) ? THROUGH_A_LINK : undefined;
  return refused && isInAny(view.reach.read, view.workspace)
    ? 'The workspace is read-only for this command.'
    : undefined;
}

function explainRepository({ gitFolder, reach }: View): string | undefined {
  const folder = gitFolder?.();
  if (folder === undefined || isInAny([...reach.read, ...reach.write], folder)) return undefined;
  return `The repository is kept at ${folder}, which is outside the sandbox. Do not run git init. Run the command again with permissions.write: ${JSON.stringify([folder])}.`;
}

/** One label for all of a nested repository, rather than one for each of its sample hooks. */
function explainRemoval(target: string, { workspace, reach }: View): string | undefined {
  const gitFolder = ancestorsOf(target).find((folder) => path.basename(folder) === '.git');
  const top = gitFolder && path.dirname(gitFolder);
  if (!top || !reach.pinned.includes(top) || !isInAny(reach.locked, target)) return undefined;
  const shown = path.relative(workspace, top);
  return `${shown} holds protected files. To remove it, run the command again with permissions.write: ${JSON.stringify([shown])}.`;
}

function adviceForGit(line: string): string {
  const file = SKIPPED_BY_GIT.exec(line)?.[1];
  if (file === undefined) return '';
  return ` Git may have gone on without it; then \`git checkout HEAD -- ${file}\` with that permission finishes the job.`;
}

function explainPath(
  target: string,
  refused: boolean,
  { workspace, reach, readable, scratch, temporary }: View,
): string | undefined {
  const shown = isWithin(workspace, target) ? path.relative(workspace, target) : target;
  const ask = (kind: string): string => `run the command again with permissions.${kind}: ${JSON.stringify([shown])}`;
  if (isInAny(reach.private, target)) {
    return `${shown} is Paddock's own, or the folder that a task has a copy of. No command can reach it.`;
  }
  if (isInAny(reach.ignored, target)) return `${shown} is kept from you by .paddockignore. Do without it.`;
  const names = reach.covers.filter(({ file }) => isWithin(target, file)).flatMap((cover) => cover.names);
  if (refused && names.length > 0 && !isWithin(target, workspace)) {
    return `${shown} holds secrets, so commands can only read it, with stand-ins. Use the file tools, or ask with permissions.secrets: ${JSON.stringify([...new Set(names)])}.`;
  }
  if (refused && isInAny(reach.locked, target)) return `${shown} is protected. If it must change, ${ask('write')}.`;
  if (refused && reach.pinned.includes(target)) {
    if ([...reach.ignored, ...reach.private].some((hidden) => isWithin(target, hidden))) {
      return `${shown} holds files that are kept from you, so it cannot be moved or removed.`;
    }
    return `${shown} holds protected files. To remove it, ${ask('write')}; to move it, add those files' new paths too.`;
  }
  if (isInAny([...reach.write, ...scratch, workspace], target)) return undefined;
  if (isInAny([...reach.read, ...readable], target)) {
    return refused ? `${shown} is at most readable in the sandbox. To change it, ${ask('write')}.` : undefined;
  }
  const instead = isWithin('/tmp', target) && temporary !== '/tmp' ? ' Temporary files go in $TMPDIR.' : '';
  return `${shown} is outside the sandbox. If you need it, ${ask('read')} (or permissions.write).${instead}`;
}
