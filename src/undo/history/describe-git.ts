// A restore's changes to git's files, as commits and branches. Git's own logs tell them, so no git is run.
import { readContent } from '../storage/contents.ts';
import { readAt } from '../../base/descriptors.ts';
import { baseOf, join, parentOf, repositoryOf, toText } from '../names.ts';
import { CheckpointStore } from '../storage/checkpoint-store.ts';
import { type Change, type State, isSame } from '../states.ts';

const REF = /\/refs\/(heads|tags|remotes)\/(.+)$|\/refs\/(stash)$/s;
const LOG_LINE = /^\w+ (\w{7})\w* .*\t(?:(commit|cherry-pick|revert|merge|am|pull)[^:]*: )?(.*)$/;
const MAX_BYTES = 16 * 1024 ** 2;

export function describeGit(store: CheckpointStore, steps: readonly Change[]): string[] {
  const textOf = (path: string, state: State): string => {
    if (state.kind !== 'file' || state.size > MAX_BYTES) return '';
    // What is there now is not stored for a preview.
    const content = state.blob
      ? readContent(store, path, state)
      : store.disk.withFile(path, (descriptor) => readAt(descriptor, 0, state.size));
    return content.toString();
  };
  const inGit = steps.filter(({ path, before, after }) => repositoryOf(path) && !isSame(before, after));
  const whole = inGit.filter(({ path, before, after }) => repositoryOf(path) === path && before.kind !== after.kind);
  const byPath = new Map(inGit.map((step) => [step.path, step]));

  const lines = inGit.flatMap(({ path, before, after }) => {
    const repository = repositoryOf(path) ?? '';
    const where = parentOf(repository) && ` in ${toText(parentOf(repository))}`;
    if (whole.some((step) => step.path === repository)) {
      return path === repository ? `${after.kind === 'absent' ? 'delete' : 'bring back'} the repository${where}` : [];
    }
    if (path.includes('/logs/') || ![before, after].some(({ kind }) => kind === 'file')) return [];
    const [, kind, branch, stash] = REF.exec(path) ?? [];
    if (baseOf(path) === 'index') return `restore what is staged${where}`;
    if (baseOf(path) !== 'HEAD' && !branch && !stash) return [];
    if (stash) return `restore the stash${where}`;

    const name = branch ? toText(branch) : 'HEAD';
    const target = textOf(path, after).trim();
    const log = byPath.get(branch ? path.replace('/refs/', '/logs/refs/') : join(parentOf(path), 'logs/HEAD'));
    const isDetached = !branch && !target.startsWith('ref: ') && !textOf(path, before).startsWith('ref: ');
    const commits =
      log && (kind === 'heads' || isDetached)
        ? commitsBetween(textOf(log.path, log.before), textOf(log.path, log.after), `${name}${where}`)
        : [];
    if (!branch) {
      return [...commits, `switch to ${/^ref: refs\/heads\/(.*)/.exec(target)?.[1] ?? target.slice(0, 7)}${where}`];
    }
    const noun = `the ${kind === 'tags' ? 'tag' : 'branch'} ${name}${where}`;
    // A packed ref has no file of its own.
    const isNew = after.kind === 'absent' && (!log || log.after.kind === 'absent');
    if (isNew) return [...commits, `delete ${noun}`];
    return commits.length > 0
      ? commits
      : `${before.kind === 'absent' ? 'bring back' : 'move'} ${noun}${target && ` to ${target.slice(0, 7)}`}`;
  });
  return [...new Set(lines)];
}

function commitsBetween(logNow: string, logThen: string, branch: string): string[] {
  const goesBack = logNow.length > logThen.length;
  const entries = (goesBack ? logNow.slice(logThen.length) : logThen.slice(logNow.length)).split('\n');
  return entries.flatMap((entry) => {
    const [, id, action, subject] = LOG_LINE.exec(entry) ?? [];
    return action ? `${goesBack ? 'take back' : 'bring back'} commit ${id} on ${branch}: ${subject}` : [];
  });
}
