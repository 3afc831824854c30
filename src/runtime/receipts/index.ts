import { toText } from '../../undo/names.ts';
import { receiptFiles } from './files.ts';
import { protectionOf } from '../../security/sandbox/confine.ts';
import { openCheckpoints } from '../../undo/index.ts';
import { familyOf } from '../history.ts';
import { factsIn } from './facts.ts';
import { Tasks } from '../tasks/index.ts';
import type { Store, TimelineRecord } from '../../store/store-types.ts';
import type { Receipt } from '../../protocol/receipts.ts';
import { PaddockError } from '../../base/errors.ts';
import { Checkout } from '../checkout.ts';
import path from 'node:path';

export { differences, openReceipt, signReceipt } from './envelope.ts';

/** Of the task, the chat or the turn that `id` starts with. By default, of the workspace's last turn. */
export async function receiptOf(checkout: Checkout, id?: string): Promise<Receipt> {
  const { store, settings } = checkout;
  const tasks = new Tasks(store, settings.last.environment);
  const task = id === undefined ? undefined : tasks.list({ withClosed: true }).find((each) => each.id.startsWith(id));
  if (task) return taskReceipt(store, tasks, id ?? '');
  const chat = id === undefined ? undefined : store.chats.get(id);
  return chat?.workspace === checkout.workspace ? chatReceipt(checkout, chat.id) : turnReceipt(checkout, id);
}

export async function taskReceipt(store: Store, tasks: Tasks, id: string): Promise<Receipt> {
  const task = tasks.get(id);
  const { files, isAsEnded } = await tasks.result(task.id);
  const facts = factsIn(await familyRecords(store, task.chat), task.chat);
  const check = task.check && {
    command: task.check.command,
    passedOnFinalFiles: facts.check?.passedOnFinalFiles === true && isAsEnded,
  };
  return {
    of: { kind: 'task', id: task.id, chat: task.chat },
    ...facts,
    ending: facts.ending === 'done' && !isAsEnded ? 'unfinished' : facts.ending,
    usage: task.spent,
    check,
    files,
    timeline: await timelineState(store),
  };
}

async function turnReceipt(checkout: Checkout, id: string | undefined): Promise<Receipt> {
  const { store, workspace } = checkout;
  const { turn, chat, sequence } = await findTurn(store, workspace, id);
  const later = (await familyRecords(store, chat)).filter((record) => record.sequence >= sequence);
  const next = later.findIndex(
    (record, at) =>
      at > 0 &&
      record.chat === chat &&
      (record.event?.kind === 'end' || (record.event?.kind === 'prompt' && record.event.turn)),
  );
  const records = next === -1 ? later : later.slice(0, later[next]?.kind === 'end' ? next + 1 : next);

  const files = await filesOf(checkout, { turn }, records);
  return {
    of: { kind: 'turn', id: turn, chat },
    ...factsIn(records, chat),
    files,
    timeline: await timelineState(store),
  };
}

export async function chatReceipt(checkout: Checkout, chat: string): Promise<Receipt> {
  const records = await familyRecords(checkout.store, chat);
  const facts = factsIn(records, chat);
  const isRestored = records.findLast(({ kind }) => ['end', 'undo', 'redo'].includes(kind))?.kind !== 'end';
  const check = facts.check && { ...facts.check, passedOnFinalFiles: facts.check.passedOnFinalFiles && !isRestored };
  const files = await filesOf(checkout, { chat }, records);
  return {
    of: { kind: 'chat', id: chat, chat },
    ...facts,
    check,
    files,
    timeline: await timelineState(checkout.store),
  };
}

async function filesOf(
  checkout: Checkout,
  of: { turn?: string; chat?: string },
  records: readonly TimelineRecord[],
): Promise<Receipt['files']> {
  const { scope, environment } = checkout.settings.last;
  const redactor = checkout.redactor();
  const protection = protectionOf(scope);
  redactor.learnFiles(protection.sensitivePaths().secretFiles);
  const history = await openCheckpoints({ scope, environment, sealer: checkout.store.sealer }).history();
  const kept = await history.files(of, (change, read) => {
    const file = path.join(scope.workspace, toText(change.path));
    return protection.isIgnored(file, false) ? [] : receiptFiles(change, read, redactor, file);
  });
  const ends = records.flatMap(({ event }) => (event?.kind === 'end' ? event : []));
  return kept ?? (ends.every(({ changed }) => changed === 0) ? [] : undefined);
}

async function findTurn(
  store: Store,
  workspace: string,
  id = '',
): Promise<{ turn: string; chat: string; sequence: number }> {
  for (let before: number | undefined; ;) {
    const { records, next } = await store.timeline.read({ kinds: ['prompt'], before });
    for (const { event, chat = '', sequence } of records) {
      const turn = event?.kind === 'prompt' && event.workspace === workspace ? event.turn?.id : undefined;
      if (turn?.startsWith(id) && !store.chats.get(chat)?.parent) return { turn, chat, sequence };
    }
    if (next === undefined) break;
    before = next;
  }
  const problem = id
    ? `there is no task ${id}, and no such turn in ${workspace}`
    : `no turn is recorded in ${workspace}`;
  throw new PaddockError('turn_not_found', problem, { hint: 'see `paddock task list` and `paddock undo --list`' });
}

/** Of a chat and its subagents, oldest first. */
async function familyRecords(store: Store, id: string): Promise<TimelineRecord[]> {
  const pages = await Promise.all(familyOf(store, id).map((chat) => store.timeline.read({ chat, limit: Infinity })));
  return pages.flatMap(({ records }) => records).sort((one, other) => one.sequence - other.sequence);
}

async function timelineState({ timeline }: Store): Promise<Receipt['timeline']> {
  const { ok, last } = await timeline.verify();
  return { isIntact: ok, ...last };
}
