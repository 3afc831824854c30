// Carries out a plan. Each file changes by one rename, so a kill leaves every path on one side or the other, or absent.
import fs from 'node:fs';
import { retryWhileLocked } from '../../base/atomic-file.ts';
import { systemCode } from '../../base/errors.ts';
import { statAt, unlessGone } from '../disk.ts';
import { join, parentOf, toSystem, toText } from '../names.ts';
import { type Change, type State, isSame } from '../states.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import { checkContent, writeContent } from '../storage/contents.ts';
import { Observer } from '../tracking/observer.ts';
import { type Plan, isClosed } from './plan.ts';

/** Fails before anything changes if content is missing, for this restore or for the one that would reverse it. */
export function checkSteps(store: CheckpointStore, steps: readonly Change[]): void {
  for (const { path, before, after } of steps) {
    for (const state of [before, after]) if (state.kind === 'file') checkContent(store, path, state);
  }
}

function temporaryName(undo: string): string {
  return `.paddock-undo-${undo}`;
}

/** Removes the half-written file that a killed restore may have left. */
export function sweepTemporary(store: CheckpointStore, undo: string, changes: readonly Change[]): void {
  const observer = new Observer(store, false);
  for (const folder of new Set(changes.map(({ path }) => parentOf(path)))) {
    const path = join(folder, temporaryName(undo));
    if (['file', 'link'].includes(observer.look(path).kind)) {
      store.disk.inParent(path, (location) => fs.unlinkSync(location));
    }
  }
}

export function restore(store: CheckpointStore, undo: string, plan: Plan): void {
  const { disk } = store;
  const { steps, observer } = plan;
  for (const { path, before } of steps) {
    if (before.kind === 'folder' && isClosed(before)) disk.setMode(path, before.mode | 0o700);
  }
  for (const { path, before } of steps.filter(needsRemoval).reverse()) {
    disk.inParent(path, (location) => {
      if (before.kind === 'folder') return fs.rmdirSync(location);
      checkUnchanged(observer, path, location);
      fs.unlinkSync(location);
    });
  }
  for (const { path, before, after } of steps) {
    if (after.kind === 'folder' && before.kind !== 'folder') makeFolder(store, path);
    else if (
      after.kind === 'file' &&
      isSame(before.kind === 'file' ? { ...before, mode: after.mode } : before, after)
    ) {
      disk.setMode(path, after.mode);
    } else if (after.kind === 'file' || after.kind === 'link') {
      replace(store, observer, path, after, temporaryName(undo));
    }
  }
  for (const { path, after } of steps.toReversed()) if (after.kind === 'folder') disk.setMode(path, after.mode);
}

function makeFolder({ disk }: CheckpointStore, path: string): void {
  disk.inParent(path, (location, sibling) => {
    fs.mkdirSync(location, 0o700);
    keepOwner(location, statAt(sibling('.')));
  });
}

function replace(store: CheckpointStore, observer: Observer, path: string, state: State, temporary: string): void {
  store.disk.inParent(path, (location, sibling) => {
    try {
      if (state.kind === 'link') fs.symlinkSync(toSystem(state.target), sibling(temporary));
      if (state.kind === 'file') writeContent(store, path, state, sibling(temporary));
      keepOwner(sibling(temporary), statAt(location) ?? statAt(sibling('.')));
      if (state.kind === 'file') store.disk.setMode(join(parentOf(path), temporary), state.mode);
      retryWhileLocked(() => {
        checkUnchanged(observer, path, location);
        fs.renameSync(sibling(temporary), location);
      });
    } catch (error) {
      unlessGone(() => fs.unlinkSync(sibling(temporary)));
      throw error;
    }
  });
}

function checkUnchanged(observer: Observer, path: string, location: fs.PathLike): void {
  const stats = statAt(location);
  if (stats && !observer.isStill(path, stats)) throw new Error(`${toText(path)} was changed just now`);
}

function needsRemoval({ before, after }: Change): boolean {
  if (before.kind === 'absent') return false;
  return after.kind === 'absent' || (before.kind === 'folder') !== (after.kind === 'folder');
}

/** Root, in a container say, must not take the user's files from them. */
function keepOwner(location: fs.PathLike, model: fs.Stats | undefined): void {
  try {
    if (model && process.getuid?.() === 0) fs.lchownSync(location, model.uid, model.gid);
  } catch (error) {
    if (!['EPERM', 'EINVAL'].includes(systemCode(error) ?? '')) throw error;
  }
}
