import { UsageError } from '../../../base/errors.ts';
import { openBrowser } from '../../web/open-browser.ts';
import type { Chat } from '../chat.ts';
import { remark } from '../render/items.ts';
import { Menu } from '../ui/menu.ts';
import type { SlashCommand } from './command.ts';

export const open: SlashCommand = {
  name: 'open',
  summary: "Open a command's dev server in your browser",
  isImmediate: true,
  async run({ chat, argument }) {
    if (!/^\d*$/.test(argument)) throw new UsageError(`"${argument}" is no port`, 'write /open, or /open 3000');
    const port = argument ? Number(argument) : await choosePort(chat);
    if (port === undefined) return;
    const url = await chat.live.openServer(port, chat.actor);
    const { scope, environment } = chat.settings;
    openBrowser(url, scope.folders.data, environment);
    chat.printer.say(remark(`Port ${port} answers at ${url} until you leave this chat.`));
  },
};

async function choosePort({ status: { servers }, stage }: Chat): Promise<number | undefined> {
  if (servers.length === 0) throw new UsageError('no command listens on a port', 'ask the agent to start the server');
  if (servers.length === 1) return servers[0]?.port;
  const choices = servers.map(({ port, url }) => ({ label: `Port ${port}`, detail: url, value: port }));
  return stage.show(new Menu('Open a server', choices));
}
