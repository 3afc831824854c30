import { isClosed } from '../../../protocol/tasks.ts';
import { remark, warning } from '../render/items.ts';
import { describeChange, describeCheck } from '../../views/tasks.ts';
import { counted } from '../../../base/wording.ts';
import { UsageError } from '../../../base/errors.ts';
import { Tasks } from '../../../runtime/tasks/index.ts';
import { type TaskSummary, isActive } from '../../../protocol/tasks.ts';
import type { SlashCommand } from './command.ts';
import { Menu } from '../ui/menu.ts';
import { Chat } from '../chat.ts';
import { ACTIONS } from './task-actions.ts';

const POLL_MS = 2000;

async function tasksOf({ checkout, settings }: Chat): Promise<Tasks> {
  return new (await import('../../../runtime/tasks/index.ts')).Tasks(checkout.store, settings.environment);
}

export const task: SlashCommand = {
  name: 'task',
  summary: 'Start a task, which works in its own copy',
  isImmediate: true,
  async run({ chat, argument: text, limits }) {
    if (!text) throw new UsageError('/task needs a prompt', 'write /task fix the failing test');
    const { mode, model } = chat.live.chosen;
    const flags = {
      ...(mode && { mode }),
      ...(model && { provider: model.provider, baseUrl: model.baseUrl, model: model.model }),
    };
    const started = await (
      await tasksOf(chat)
    ).start(chat.checkout, { text, actor: chat.actor, author: 'owner', limits, flags });
    for (const note of started.notes) chat.printer.say(warning(note));
    chat.printer.say(remark(`Task ${started.task.id} has started. It goes on if you leave; /tasks shows it.`));
  },
};

export const tasks: SlashCommand = {
  name: 'tasks',
  summary: "Follow, steer, answer or accept this workspace's tasks",
  async run({ chat, signal }) {
    const all = await tasksOf(chat);
    const choices = all
      .list()
      .filter(({ workspace }) => workspace === chat.checkout.workspace)
      .map((value) => ({
        label: `${value.id} ${value.title}`,
        detail: [value.state, describeCheck(value), describeChange(value)].filter(Boolean).join(' · '),
        value,
      }));
    if (choices.length === 0) return chat.printer.say(remark('This workspace has no open task. Start one with /task.'));
    const chosen = await chat.stage.show(new Menu('Tasks', choices, { isSearchable: true }), signal);
    if (!chosen) return;
    const offered = ACTIONS.filter(({ fits }) => fits?.(chosen) ?? true).map(({ label, run }) => ({
      label,
      value: run,
    }));
    const run = await chat.stage.show(new Menu(`Task ${chosen.id} is ${chosen.state}`, offered), signal);
    await run?.({ chat, tasks: all, id: chosen.id, signal });
  },
};

/** Says when a task of this workspace ends or asks, until the result is called. */
export function announceTasks(chat: Chat): () => void {
  let known: Map<string, string> | undefined;
  const look = async (): Promise<void> => {
    const now = (await tasksOf(chat)).list().filter(({ workspace }) => workspace === chat.checkout.workspace);
    const newsOf = (each: TaskSummary): string =>
      isActive(each) ? (each.questions > 0 ? `has ${counted(each.questions, 'question')}` : '') : `is ${each.state}`;
    for (const each of now) {
      if (!newsOf(each) || isClosed(each) || known?.get(each.id) === newsOf(each)) continue;
      chat.printer.say(remark(`Task ${each.id} ${newsOf(each)}: ${each.title}. See /tasks.`));
      if (known) chat.stage.screen.ring();
    }
    known = new Map(now.map((each) => [each.id, newsOf(each)]));
  };
  // Whoever uses /tasks hears of a failure.
  const timer = setInterval(() => void look().catch(() => {}), POLL_MS).unref();
  return () => clearInterval(timer);
}
