import { searchChats } from '../../../runtime/chat/search.ts';
import { type Deletion, deleteChats } from '../../../runtime/deletion.ts';
import type { Command } from 'commander';
import { systemCode } from '../../../base/errors.ts';
import { realPathSoFar } from '../../../base/paths.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { counted, shorten } from '../../../base/wording.ts';
import { visibleItems } from '../../../runtime/chat/visible-items.ts';
import { findChat } from '../../../runtime/history.ts';
import { findFolders } from '../../../runtime/folders.ts';
import { withStore } from '../../../runtime/store.ts';
import type { ChatSummary } from '../../../store/store-types.ts';
import { wholeNumber } from '../access-options.ts';
import { momentAgo } from '../history/arguments.ts';
import { warnOfPendingErasure } from '../history/erasure.ts';
import { localTime } from '../history/story.ts';
import { briefTranscript, markdownTranscript } from '../history/transcript.ts';
import { inform, print, printJson } from '../output.ts';

interface Options {
  readonly json?: boolean;
  readonly workspace?: string;
  readonly limit?: number;
  readonly search?: string;
  readonly olderThan?: number;
  readonly dryRun?: boolean;
}

// The folder may be gone by now, and its chats are still worth listing.
const WORKSPACE = ['-C, --workspace <dir>', 'only the chats of this workspace', realPathSoFar] as const;

export function define(command: Command): void {
  command
    .command('list', { isDefault: true })
    .description('List chats, the most recent first (the default)')
    .option(...WORKSPACE)
    .option('--search <words>', 'only the chats that hold these words')
    .option('--limit <count>', 'at most this many', wholeNumber(1))
    .action(list);
  command
    .command('show <id>')
    .description('Read a chat; the start of an id is enough')
    .action((id: string, options: Options) => transcribe(id, options, briefTranscript));
  command
    .command('export <id>')
    .description('Print a whole chat as Markdown')
    .action((id: string, options: Options) => transcribe(id, options, markdownTranscript));
  command.command('delete <id...>').description('Delete chats and destroy their keys').action(removeChats);
  command
    .command('prune')
    .description('Delete the chats that have not been used for a while')
    .requiredOption('--older-than <age>', 'such as 12h, 30d or 8w', momentAgo)
    .option(...WORKSPACE)
    .option('--dry-run', 'only list them')
    .action(prune);
  for (const subcommand of command.commands) subcommand.option('--json', 'print JSON');
}

async function list({ json, workspace, limit, search }: Options): Promise<void> {
  const chats = await withStore(async (store) =>
    search === undefined
      ? store.chats.list({ workspace, limit })
      : (await searchChats(store, store.chats.list({ workspace }), search)).slice(0, limit),
  );
  printChats(chats, json);
}

function printChats(chats: readonly ChatSummary[], json: boolean | undefined): void {
  if (json) return printJson(chats);
  if (chats.length === 0) inform('No chats.');
  for (const { id, updatedAt, workspace, title, lastTurn } of chats) {
    print(
      oneLine(`${id}  ${localTime(updatedAt).slice(0, -3)}  ${workspace}  ${shorten(title, 60)}${outcomeOf(lastTurn)}`),
    );
  }
}

/** Nothing for a turn that simply went well. */
function outcomeOf(turn: ChatSummary['lastTurn']): string {
  const facts = [turn && turn.reason !== 'done' && turn.reason, turn?.refused && `${turn.refused} refused`].filter(
    Boolean,
  );
  return facts.length > 0 ? `  (${facts.join(', ')})` : '';
}

function transcribe(id: string, { json }: Options, render: typeof briefTranscript): Promise<void> {
  return withStore((store) => {
    const chat = findChat(store, id);
    const items = visibleItems(store.chats.entries(chat.id));
    if (json) return printJson({ ...chat, messages: [...items] });
    for (const text of render(chat, items)) print(text.replaceAll('\r\n', '\n'));
  });
}

function removeChats(ids: readonly string[], { json }: Options): Promise<void> {
  return withStore(async (store, core) => {
    reportDeleted(
      await deleteChats(store, findFolders(process.env), (remove) => ids.forEach((id) => remove(id))),
      json,
    );
    warnOfPendingErasure(core);
  });
}

function prune({ json, workspace, olderThan, dryRun }: Options): Promise<void> {
  return withStore(async (store, core) => {
    const findOld = (): ChatSummary[] => store.chats.list({ workspace, updatedBefore: olderThan });
    if (dryRun) return printChats(findOld(), json);
    const deletion = await deleteChats(store, findFolders(process.env), (remove) => {
      for (const { id, parent } of findOld()) if (parent === undefined) deleteIfIdle(remove, id);
    });
    reportDeleted(deletion, json);
    warnOfPendingErasure(core);
  });
}

function deleteIfIdle(remove: (id: string) => void, id: string): void {
  try {
    remove(id);
  } catch (error) {
    if (systemCode(error) !== 'chat_busy') throw error;
    inform(`Kept ${id}: it is open in another session, or its task is.`);
  }
}

function reportDeleted({ deleted, turns }: Deletion, json: boolean | undefined): void {
  if (turns > 0) {
    inform(`The checkpoints of ${counted(turns, 'turn')} are erased too, so those changes can no longer be undone.`);
  }
  if (json) printJson({ deleted });
  else {
    print(
      `Deleted ${counted(deleted.length, 'chat')}.${deleted.length > 0 ? ' Earlier backups keep their copy.' : ''}`,
    );
  }
}
