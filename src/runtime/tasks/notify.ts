import { oneLine } from '../../base/terminal-text.ts';
import { findProgram } from '../../security/protection/plain-git.ts';
import type { Settings } from '../../config/settings.ts';
import { spawn } from 'node:child_process';

/** The text goes in as an argument, so that nothing in it is read as a script. */
const APPLE_SCRIPT = [
  '-e',
  'on run words',
  '-e',
  'display notification (item 2 of words) with title (item 1 of words)',
  '-e',
  'end run',
];

/** Shows a desktop notification, where there is a desktop. */
export function notifyDesktop(title: string, text: string, { scope, environment: env }: Settings): void {
  const hasDesktop = env.DISPLAY || env.WAYLAND_DISPLAY;
  // notify-send reads its body as markup.
  const markup = oneLine(text).replace(/[&<>\\]/g, (character) => `&#${character.charCodeAt(0)};`);
  const [name, args] =
    process.platform === 'darwin'
      ? ['osascript', [...APPLE_SCRIPT, title, oneLine(text)]]
      : [hasDesktop && 'notify-send', ['--app-name=Paddock', '--', title, markup]];
  const program = name && findProgram(name, scope);
  if (program) {
    spawn(program, args, { env, stdio: 'ignore', detached: true })
      .on('error', () => {})
      .unref();
  }
}
