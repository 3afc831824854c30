import { TaskRecords } from './tasks/records.ts';
import { PaddockError } from '../base/errors.ts';
import { folderOf } from '../undo/storage/checkpoint-store.ts';
import { findChat } from './history.ts';
import { eraseChats } from '../undo/storage/prune.ts';
import { LIMITS } from '../undo/limits.ts';
import type { ChatSummary, Store } from '../store/store-types.ts';
import { Archive } from '../undo/storage/archive.ts';
import type { Actor } from '../protocol/questions.ts';
import type { Folders } from '../config/folders.ts';

export interface Deletion {
  readonly deleted: readonly string[];
  /** How many turns can no longer be undone. */
  readonly turns: number;
}

/** Deletes the chats that `choose` names, with their subagents' chats and their checkpoints. */
export async function deleteChats(
  store: Store,
  folders: Folders,
  choose: (remove: (id: string, actor?: Actor) => void) => void,
): Promise<Deletion> {
  const chats: ChatSummary[] = [];
  const workspaces = new Set<string>();
  const records = new TaskRecords(store, folders);
  const tasks = records.list({ withClosed: true });
  const remove = (id: string, actor?: Actor): void => {
    const chat = findChat(store, id);
    const task = tasks.find((each) => each.chat === chat.id);
    if (task?.bytes !== undefined) {
      throw new PaddockError('chat_busy', `chat ${chat.id} belongs to task ${task.id}`, {
        hint: 'accept or discard the task first',
      });
    }
    store.chats.delete(chat.id, actor);
    if (task) records.forget(task.id);
    // Accepting a task is a turn in the user's own folder.
    for (const workspace of task ? [task.workspace, task.root] : [chat.workspace]) workspaces.add(workspace);
    chats.push(chat);
    for (const child of store.chats.list({ workspace: chat.workspace })) {
      if (child.parent === chat.id) remove(child.id, actor);
    }
  };
  store.batch(() => choose(remove));
  const deleted = chats.map(({ id }) => id);
  let turns = 0;
  for (const workspace of workspaces) {
    const archive = new Archive(folderOf(folders.data, store.sealer, workspace), store.sealer, LIMITS);
    if (!archive.format()) continue;
    await archive.prepare();
    turns += eraseChats(archive, new Set(deleted));
    archive.blobs.close();
  }
  return { deleted, turns };
}
