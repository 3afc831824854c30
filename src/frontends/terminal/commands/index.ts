import { shorten } from '../../../base/wording.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { section } from '../render/items.ts';
import { compact, fork, newChat, resume } from './chats.ts';
import type { SlashCommand } from './command.ts';
import { allow, flags, mode, processes, sent, status, trust } from './guards.ts';
import { model } from './model.ts';
import { task, tasks } from './tasks.ts';
import { open } from './open.ts';
import { diff, redo, rewind, undo } from './undo.ts';

const KEYS = [
  ['@path', 'Attach a file, an image or a folder'],
  ['!command', 'Run it confined; the model sees the output'],
  ['alt+enter', 'Send after this turn, not at its next step'],
  ['shift+enter', 'New line; so do ctrl+j, and \\ before enter'],
  ['↑ ↓', 'Earlier messages; ↑ takes back a waiting one'],
  ['esc', 'Stop the turn'],
  ['shift+tab', 'Next mode: plan, edit, auto'],
  ['ctrl+o', 'The whole chat, unfolded'],
  ['ctrl+c', 'Clear the editor, or stop; twice, leave'],
] as const;

const help: SlashCommand = {
  name: 'help',
  summary: 'Commands and keys',
  isImmediate: true,
  async run({ chat }) {
    const commands = COMMANDS.map(({ name, summary }) => [`/${name}`, summary] as const);
    chat.printer.say(section('Commands', commands));
    const more = await chat.checkout.commands();
    chat.printer.say(
      section(
        'Prompts and skills',
        more.map(({ name, description }) => [`/${name}`, oneLine(shorten(description, 100))]),
      ),
    );
    chat.printer.say(section('Keys', KEYS));
  },
};

const exit: SlashCommand = {
  name: 'exit',
  summary: 'Leave, and end the background commands',
  isImmediate: true,
  run: (invocation) => invocation.exit(),
};

export const COMMANDS: readonly SlashCommand[] = [
  help,
  status,
  mode,
  allow,
  model,
  diff,
  undo,
  redo,
  rewind,
  compact,
  resume,
  newChat,
  fork,
  task,
  tasks,
  sent,
  processes,
  open,
  flags,
  trust,
  exit,
];
