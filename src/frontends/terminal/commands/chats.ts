import { UsageError } from '../../../base/errors.ts';
import { localTime } from '../../cli/history/story.ts';
import { remark } from '../render/items.ts';
import { Menu } from '../ui/menu.ts';
import type { SlashCommand } from './command.ts';

const MAX_CHATS_OFFERED = 200;

export const compact: SlashCommand = {
  name: 'compact',
  summary: 'Summarise the chat, to free the context',
  async run({ chat, argument }) {
    if (argument) throw new UsageError('/compact takes no words', 'say what to keep in a message first');
    if (chat.live.id === undefined) return chat.printer.say(remark('There is nothing to summarise yet.'));
    chat.work.describe('Summarising');
    await chat.live.submit({ kind: 'compact', text: '/compact' }, { actor: chat.actor });
  },
};

export const resume: SlashCommand = {
  name: 'resume',
  summary: 'Go on with an earlier chat of this workspace',
  async run({ chat, argument, signal }) {
    const choices = chat.checkout.store.chats
      .list({ workspace: chat.settings.scope.workspace, limit: MAX_CHATS_OFFERED })
      .filter(({ id, parent }) => id !== chat.live.id && !parent)
      .map(({ id, title, updatedAt }) => ({
        label: title || id,
        detail: localTime(updatedAt).slice(0, -3),
        value: id,
      }));
    if (choices.length === 0 && !argument) return chat.printer.say(remark('This workspace has no other chat.'));
    const id = argument || (await chat.stage.show(new Menu('Resume a chat', choices, { isSearchable: true }), signal));
    if (id === undefined || chat.live.id?.startsWith(id)) return;
    await chat.resume(id);
    chat.showResumed();
  },
};

export const newChat: SlashCommand = {
  name: 'new',
  summary: 'Start a new chat',
  async run({ chat }) {
    await chat.startAfresh();
    chat.printer.say(remark('A new chat begins. /resume leads back.'));
  },
};

export const fork: SlashCommand = {
  name: 'fork',
  summary: 'Go on in a copy of this chat, and leave this one as it is',
  async run({ chat, argument }) {
    if (chat.live.id === undefined) return chat.printer.say(remark('There is nothing to fork yet.'));
    await chat.resume(chat.checkout.fork(chat.live.id, chat.actor));
    chat.showResumed();
    chat.printer.say(remark('Both chats work on the same files. /resume leads back.'));
    chat.stage.composer.restore(argument ? [argument] : []);
  },
};
