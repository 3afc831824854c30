import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { systemProgram } from '../../base/windows.ts';
import type { Environment } from '../../config/folders.ts';

const PAGE_LIFE_MS = 60_000;
// By full path, because PATH may lead into a workspace.
const OPENERS = ['/usr/bin/xdg-open', '/usr/local/bin/xdg-open', '/run/current-system/sw/bin/xdg-open'];

/**
 * Other users can read a command line, and could spend the link first. So the browser is given a private file that
 * leads to it. Says whether there was a desktop to try.
 */
export function openBrowser(link: string, privateFolder: string, environment: Environment): boolean {
  const opener = findOpener(environment);
  if (!opener) return false;
  const page = path.join(privateFolder, `sign-in-${process.pid}.html`);
  const content = `<!doctype html><title>Paddock</title><meta http-equiv="refresh" content="0;url=${link}">`;
  fs.writeFileSync(page, content, { mode: 0o600 });
  const remove = (): void => fs.rmSync(page, { force: true });
  setTimeout(remove, PAGE_LIFE_MS).unref();
  process.once('exit', remove);
  spawn(opener, [page], { stdio: 'ignore', detached: true, cwd: privateFolder }).on('error', remove).unref();
  return true;
}

function findOpener({ DISPLAY, WAYLAND_DISPLAY }: Environment): string | undefined {
  if (process.platform === 'darwin') return '/usr/bin/open';
  if (process.platform === 'win32') return systemProgram('../explorer.exe');
  return DISPLAY || WAYLAND_DISPLAY ? OPENERS.find((file) => fs.existsSync(file)) : undefined;
}
