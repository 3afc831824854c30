import { localTime } from '../../cli/history/story.ts';
import { remark } from '../render/items.ts';
import { Menu } from '../ui/menu.ts';
import type { SlashCommand } from './command.ts';

const MAX_CHATS_OFFERED = 200;

export const compact: SlashCommand = {
  name: 'compact',
  summary: 'Summarise the chat, to free the context',
  async run({ chat, signal }) {
    const { session } = chat;
    if (!session) return chat.printer.say(remark('There is nothing to summarise yet.'));
    chat.work.describe('Summarising');
    await session.compact(chat.driver(signal));
    chat.context = session.contextUse();
  },
};

export const resume: SlashCommand = {
  name: 'resume',
  summary: 'Go on with an earlier chat of this workspace',
  async run({ chat, argument, signal }) {
    const choices = chat.store.chats
      .list({ workspace: chat.settings.scope.workspace, limit: MAX_CHATS_OFFERED })
      .filter(({ id }) => id !== chat.session?.id)
      .map(({ id, title, updatedAt }) => ({
        label: title || id,
        detail: localTime(updatedAt).slice(0, -3),
        value: id,
      }));
    if (choices.length === 0 && !argument) return chat.printer.say(remark('This workspace has no other chat.'));
    const id = argument || (await chat.stage.show(new Menu('Resume a chat', choices, { isSearchable: true }), signal));
    if (id === undefined || chat.session?.id.startsWith(id)) return;
    await chat.resume(id);
    chat.printStoredChat();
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
