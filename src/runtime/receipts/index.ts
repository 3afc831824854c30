import { toText } from '../../undo/names.ts';
import { receiptFiles } from './files.ts';
import { protectionOf } from '../../security/sandbox/confine.ts';
import { openCheckpoints } from '../../undo/index.ts';
import { findChat } from '../history.ts';
import { factsIn } from './facts.ts';
import { Tasks } from '../tasks/index.ts';
import type { Store, TimelineRecord } from '../../store/store-types.ts';
import type { Receipt } from '../../protocol/receipts.ts';
import { PaddockError } from '../../base/errors.ts';
import { Checkout } from '../checkout.ts';
import path from 'node:path';

export { differences, openReceipt, signReceipt } from './envelope.ts';

/** Of the task or the turn that `id` starts with. By default, of the workspace's last turn. */
export async function receiptOf(checkout: Checkout, id?: string): Promise<Receipt> {
  const { store, settings } = checkout;
  const tasks = new Tasks(store, settings.last.environment);
  const task = id === undefined ? undefined : tasks.list({ withClosed: true }).find((each) => each.id.startsWith(id));
  return task ? taskReceipt(store, tasks, id ?? '') : turnReceipt(checkout, id);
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

  const { scope, environment } = checkout.settings.last;
  const redactor = checkout.redactor();
  redactor.learnFiles(protectionOf(scope).sensitivePaths().secretFiles);
  const history = await openCheckpoints({ scope, environment, sealer: store.sealer }).history();
  const kept = await history.files(turn, (change, read) =>
    receiptFiles(change, read, redactor, path.join(workspace, toText(change.path))),
  );
  const end = records.findLast((record) => record.chat === chat)?.event;
  const files = kept ?? (end?.kind === 'end' && end.changed === 0 ? [] : undefined);
  return {
    of: { kind: 'turn', id: turn, chat },
    ...factsIn(records, chat),
    files,
    timeline: await timelineState(store),
  };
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
  const children = store.chats.list({ workspace: findChat(store, id).workspace }).filter(({ parent }) => parent === id);
  const pages = await Promise.all(
    [id, ...children.map((child) => child.id)].map((chat) => store.timeline.read({ chat, limit: Infinity })),
  );
  return pages.flatMap(({ records }) => records).sort((one, other) => one.sequence - other.sequence);
}

async function timelineState({ timeline }: Store): Promise<Receipt['timeline']> {
  const { ok, last } = await timeline.verify();
  return { isIntact: ok, ...last };
}
