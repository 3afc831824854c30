import { unlessDamaged } from './storage/archive.ts';
import { systemCode } from '../base/errors.ts';
import { isWithin } from '../base/paths.ts';
import { ancestorsOf, isAtOrBelow, join, namesInside, toText } from './names.ts';
import { ABSENT, type State, isIrreplaceable } from './states.ts';
import type { CheckpointStore } from './storage/checkpoint-store.ts';
import { readJournal } from './storage/journal.ts';
import { loadBaseline } from './tracking/baseline.ts';
import { isRebuildable } from './tracking/capture.ts';
import { Tree } from './tracking/tree.ts';
import { Walk } from './tracking/walk.ts';
import { type Focus, focusOn } from './tracking/watcher.ts';

/** What is uncovered and would be lost with these paths, as absolute paths. Stores nothing. */
export function findIrreplaceable(store: CheckpointStore, absolutes: readonly string[], byFileTool = false): string[] {
  const { workspace } = store.scope;
  const reachesAll = absolutes.some((absolute) => isWithin(absolute, workspace));
  const isAtStake = (path: string): boolean => {
    const stats = store.disk.stat(path);
    if (!stats || [...ancestorsOf(path), path].some((place) => place && isRebuildable(store, place))) return false;
    // A file tool stores what it names, wherever that lies.
    return byFileTool
      ? stats.isFile() && stats.size > store.limits.fileBytes
      : stats.isDirectory() || (stats.isFile() && stats.size > 0);
  };
  const folders = (reachesAll ? [''] : namesInside(workspace, absolutes)).filter(isAtStake);
  if (byFileTool) return folders.map((path) => toText(store.disk.absolute(path)));
  if (folders.length === 0) return [];
  const uncovered = uncoveredPaths(store, reachesAll ? undefined : focusOn(folders));
  // Where no checkpoint can be taken, that is the question.
  const lost = (uncovered ?? []).flatMap((path) => folders.flatMap((folder) => overlap(path, folder)));
  return [...new Set(lost)].map((path) => toText(store.disk.absolute(path)));
}

function overlap(one: string, other: string): string[] {
  if (isAtOrBelow(other, one)) return [one];
  return isAtOrBelow(one, other) ? [other] : [];
}

function uncoveredPaths(store: CheckpointStore, focus: Focus | undefined): string[] | undefined {
  const turn = store.format() === '2' ? store.list('baselines').at(-1) : undefined;
  const tree = (turn && unlessDamaged(() => loadBaseline(store, turn, readJournal(store, turn)))?.tree) || new Tree();
  const states = new Map<string, State>(tree.uncovered().map(({ path, state }) => [path, state]));
  try {
    for (const { folder, findings } of new Walk(store, tree).run(tree.size > 0 ? focus : undefined).folders) {
      for (const { name, state } of findings) {
        states.set(join(folder, name), typeof state === 'string' ? ABSENT : state);
      }
    }
  } catch (error) {
    if (systemCode(error) === 'no_checkpoint') return undefined;
    throw error;
  }
  return [...states].filter(([path, state]) => isIrreplaceable(state) && store.disk.stat(path)).map(([path]) => path);
}
