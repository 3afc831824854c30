import { repositoryOf } from '../names.ts';
import { readAt } from '../../base/descriptors.ts';
import { mergeLines } from '../../base/merge.ts';
import { keepBytes, readContent } from '../storage/contents.ts';
import { CheckpointStore } from '../storage/checkpoint-store.ts';
import type { Change, FileState, State } from '../states.ts';

const MAX_MERGED_BYTES = 8 * 1024 ** 2;

/** The file as it is now, with each of these changes made to it in turn. Nothing if one meets somebody else's lines. */
export function mergeInto(
  store: CheckpointStore,
  path: string,
  now: State,
  changes: readonly Change[],
  stores: boolean,
): State | undefined {
  const isSmallFile = (state: State): state is FileState => state.kind === 'file' && state.size <= MAX_MERGED_BYTES;
  if (!isSmallFile(now) || repositoryOf(path)) return undefined;
  let content: Buffer | undefined = store.disk.withFile(path, (descriptor) => readAt(descriptor, 0, now.size));
  let { mode } = now;
  for (const { before, after, isShared } of changes) {
    if (!content || isShared || !isSmallFile(before) || !isSmallFile(after)) return undefined;
    if (before.mode !== after.mode && mode !== before.mode) return undefined;
    if (before.mode !== after.mode) mode = after.mode;
    content = mergeLines(readContent(store, path, before), content, readContent(store, path, after));
  }
  return content && { kind: 'file', mode, ...keepBytes(store, content, stores) };
}
