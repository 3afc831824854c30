import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import type { Socket } from 'node:net';
import { findGuardian } from '../sandbox/linux/guardian.ts';

interface Helper {
  readonly requests: Socket;
  answers?: number;
}

/** To start a program takes longer than all the rest of an edit, so one guardian stays for the later ones. */
let helper: Helper | undefined;

/**
 * Begins to give a file's replacement its extended attributes and access control list, on Linux. Call the result in
 * the same tick: it waits for the copy, and is false when some were lost.
 */
export function copyAttributes(from: number, to: number): () => boolean {
  const isDone = helper && ask(helper, from, to);
  return () => {
    if (isDone?.()) return true;
    const guardian = findGuardian();
    if (!guardian) return true;
    helper ??= startHelper(guardian);
    return spawnSync(guardian, ['copy-attributes'], { stdio: [from, to, 'ignore'], env: {} }).status === 0;
  };
}

function ask({ requests, answers }: Helper, from: number, to: number): (() => boolean) | undefined {
  if (answers === undefined) return undefined;
  requests.write(`${from} ${to}\n`);
  // To wait for the answer to a line that has not left would never end. Later, its numbers would name other files.
  if (requests.writableLength > 0 || !requests.writable) return void requests.destroy();
  return () => {
    const answer = Buffer.of(1);
    fs.readSync(answers, answer);
    return answer[0] === 0;
  };
}

function startHelper(guardian: string): Helper {
  const child = spawn(guardian, ['serve-attributes'], { stdio: ['pipe', 'pipe', 'ignore'], env: {}, cwd: '/' });
  const [requests, greeting] = [child.stdin, child.stdout] as [Socket, Socket];
  const started: Helper = { requests };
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
