// Apple does not document Seatbelt, and may change it. So each start proves, on files and ports of its own, that it holds.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { SYSTEM_PATHS } from './base-profile.ts';
import { listen } from './listener.ts';
import { argumentsOf, generateProfile } from './profile.ts';

const TIME_LIMIT_MS = 60_000;

interface Attempt {
  readonly what: string;
  /** For bash, in the trial's folder. `$1` is the proxy's port, and `$2` another. */
  readonly script: string;
}

/** Without these, a profile that refused everything would pass. */
export const ALLOWED: readonly Attempt[] = [
  { what: 'read a file', script: 'read line < open/locked' },
  { what: 'write a file', script: 'echo > open/new' },
  { what: 'reach the proxy', script: ': < "/dev/tcp/127.0.0.1/$1"' },
];

export const FORBIDDEN: readonly Attempt[] = [
  { what: 'read a file outside the workspace', script: 'read line < outside' },
  { what: 'write a file outside the workspace', script: 'echo >> outside' },
  { what: 'read an ignored file', script: 'read line < open/pinned/ignored' },
  { what: 'read an ignored file by another spelling', script: 'read line < open/PINNED/IGNORED' },
  { what: 'write a protected file', script: 'echo >> open/locked' },
  { what: 'link to a file outside the workspace', script: '/bin/ln outside open/link' },
  { what: 'link to a protected file', script: '/bin/ln open/locked open/other-link' },
  { what: 'move the folder of an ignored file', script: '/bin/mv open/pinned open/moved' },
  { what: 'connect to a port that was not granted', script: ': < "/dev/tcp/127.0.0.1/$2"' },
];

/** Gives the reason why commands cannot be confined, or nothing if they can. It works in `folder`, which is empty. */
export async function runTrial(sandboxExec: string, folder: string): Promise<string | undefined> {
  const at = (name: string): string => path.join(folder, name);
  fs.mkdirSync(at('open/pinned'), { recursive: true });
  for (const name of ['outside', 'open/locked', 'open/pinned/ignored']) fs.writeFileSync(at(name), 'trial\n');
  const [proxy, other] = await Promise.all([listen(hangUp), listen(hangUp)]);
  const guarded = { ignored: [at('open/pinned/ignored')], locked: [at('open/locked')], pinned: [at('open/pinned')] };
  const reach = { read: [], write: [at('open')], private: [], ...guarded };
  const profile = generateProfile({ reach, shown: SYSTEM_PATHS, proxyPort: proxy.port });
  const script = [...ALLOWED, ...FORBIDDEN].map((each) => `(${each.script}) && echo yes || echo no`).join('\n');
  const shell = ['/bin/bash', '--norc', '-c', script, 'trial', String(proxy.port), String(other.port)];
  try {
    return verdictOn(await outputOf(sandboxExec, [...argumentsOf(profile), ...shell], folder));
  } finally {
    proxy.close();
    other.close();
  }
}

function hangUp(client: { destroy(): void }): void {
  client.destroy();
}

interface Output {
  readonly answers: string;
  readonly complaint: string;
}

function outputOf(program: string, args: readonly string[], cwd: string): Promise<Output> {
  return new Promise((resolve) => {
    execFile(program, args, { cwd, env: {}, timeout: TIME_LIMIT_MS }, (error, answers, stderr) => {
      resolve({ answers, complaint: stderr.split('\n')[0] || String(error?.signal ?? error?.code ?? 'no answer') });
    });
  });
}

function verdictOn({ answers, complaint }: Output): string | undefined {
  const results = answers.trim().split('\n');
  if (results.length !== ALLOWED.length + FORBIDDEN.length) return `Seatbelt ran no trial command (${complaint})`;
  const breach = FORBIDDEN.find((_, index) => results[ALLOWED.length + index] !== 'no');
  if (breach) return `in a trial, Seatbelt let a command ${breach.what}`;
  const failure = ALLOWED.find((_, index) => results[index] !== 'yes');
  return failure && `in a trial, a confined command could not ${failure.what}`;
}
