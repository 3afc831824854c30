import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import type { Socket } from 'node:net';
import { findGuardian } from '../sandbox/linux/guardian.ts';

/** To start a program takes longer than all the rest of an edit, so one guardian stays for the later ones. */
let helper: { readonly requests: Socket; answers?: number } | undefined;

/** Gives a file's replacement its extended attributes and access control list, on Linux. False when some were lost. */
export function copyAttributes(from: number, to: number): boolean {
  if (askHelper(from, to)) return true;
  const guardian = findGuardian();
  if (!guardian) return true;
  helper ??= startHelper(guardian);
  return spawnSync(guardian, ['copy-attributes'], { stdio: [from, to, 'ignore'], env: {} }).status === 0;
}

function askHelper(from: number, to: number): boolean {
  if (helper?.answers === undefined) return false;
  helper.requests.write(`${from} ${to}\n`);
  // To wait for the answer to a line that has not left would never end.
  if (helper.requests.writableLength > 0 || !helper.requests.writable) {
    helper.answers = undefined;
    return false;
  }
  const answer = Buffer.of(1);
  fs.readSync(helper.answers, answer);
  return answer[0] === 0;
}

function startHelper(guardian: string): typeof helper {
  const child = spawn(guardian, ['serve-attributes'], { stdio: ['pipe', 'pipe', 'ignore'], env: {}, cwd: '/' });
  const [requests, greeting] = [child.stdin, child.stdout] as [Socket, Socket];
  const started: typeof helper = { requests };
  for (const handle of [child, requests, greeting]) {
    handle.unref();
    handle.on('error', () => {});
  }
  child.once('exit', () => {
    if (started.answers === undefined) return;
    fs.closeSync(started.answers);
    helper = undefined;
  });
  greeting.once('data', (descriptor: Buffer) => {
    fs.open(`/proc/${child.pid}/fd/${descriptor.toString()}`, 'r', (error, answers) => {
      if (!error) started.answers = answers;
    });
  });
  return started;
}
