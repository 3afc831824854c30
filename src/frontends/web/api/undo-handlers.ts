import { chatReceipt } from '../../../runtime/receipts/index.ts';
import { shownReceipt } from './review.ts';
import { PaddockError } from '../../../base/errors.ts';
import type { Rewound } from '../../../runtime/chat/rewind.ts';
import { NOTHING, type RestoreReport, Undo } from '../../../runtime/undo.ts';
import type { ChatSummary } from '../../../store/store-types.ts';
import { type User, actorOf, forbidden, maySee } from '../access/user.ts';
import type { Cockpit } from '../cockpit.ts';
import type { Handlers } from './handler-types.ts';

interface Place {
  readonly cockpit: Cockpit;
  readonly user: User;
  readonly chat: ChatSummary;
}

function undoIn({ cockpit, chat }: Place): Undo {
  return cockpit.checkout(chat.workspace).undo();
}

async function requireOwnTurn(undo: Undo, chat: ChatSummary, id: string): Promise<void> {
  if ((await undo.turns(chat.id)).some(({ turn }) => turn === id)) return;
  throw new PaddockError('turn_not_found', 'this chat has no such turn that changed files');
}

/** A workspace has one history, so a restore may reach other chats' turns. For a member, a dry run shows that first. */
async function restore<Result>(
  { cockpit, user, chat }: Place,
  dryRun: boolean | undefined,
  run: (dryRun: boolean) => Promise<Result>,
  reportIn: (result: Result) => RestoreReport | undefined,
): Promise<Result> {
  const preview = async (): Promise<Result> => {
    const result = await run(true);
    const isOthers = reportIn(result)?.turns.some((turn) => !maySee(user, cockpit.store.chats.get(turn.chat)));
    if (isOthers && user.role === 'member') throw forbidden("restore files that another's chat has changed");
    return result;
  };
  if (dryRun) return preview();
  return cockpit.live(chat).restore(async () => {
    if (user.role === 'member') await preview();
    return run(false);
  });
}

const itself = (report: RestoreReport): RestoreReport => report;

export const undoHandlers = {
  'GET /chats/{chat}/turns': (call) => undoIn(call).turns(call.chat.id),

  async 'GET /chats/{chat}/turns/{id}'(call) {
    const undo = undoIn(call);
    await requireOwnTurn(undo, call.chat, call.id);
    const diff = await undo.diff(call.id);
    return { files: diff?.files ?? [], uncovered: diff?.uncovered ?? [] };
  },

  'GET /chats/{chat}/diff': async (call) =>
    (await undoIn(call).diff(undefined, call.chat.id)) ?? { files: [], uncovered: [] },

  'GET /chats/{chat}/receipt': async ({ cockpit, chat }) =>
    shownReceipt(await chatReceipt(cockpit.checkout(chat.workspace), chat.id), cockpit.store),

  async 'POST /chats/{chat}/undo'(call) {
    const { user, chat, input } = call;
    const undo = undoIn(call);
    if (input.turn !== undefined) await requireOwnTurn(undo, chat, input.turn);
    const turn = input.turn ?? (await undo.turns(chat.id)).find(({ undone }) => undone !== 'yes')?.turn;
    if (turn === undefined) return NOTHING;
    return restore(call, input.dryRun, (dryRun) => undo.undo(actorOf(user), { ...input, turn, dryRun }), itself);
  },

  'POST /chats/{chat}/redo'(call) {
    const undo = undoIn(call);
    return restore(
      call,
      call.input.dryRun,
      (dryRun) => undo.redo(actorOf(call.user), { ...call.input, dryRun }),
      itself,
    );
  },

  'POST /chats/{chat}/rewind'(call) {
    const { cockpit, user, chat, input } = call;
    const run = (dryRun: boolean): Promise<Rewound> => cockpit.live(chat).rewind({ ...input, dryRun }, actorOf(user));
    return restore(call, input.dryRun, run, ({ files }) => files);
  },
} satisfies Partial<Handlers>;
