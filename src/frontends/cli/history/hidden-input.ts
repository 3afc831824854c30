import { createInterface } from 'node:readline/promises';
import { text } from 'node:stream/consumers';
import { EXIT, PaddockError, UsageError } from '../../../base/errors.ts';
import { passphraseIn } from '../../../runtime/maintenance.ts';

/** Asks at the terminal, and shows nothing of what is typed. */
export async function askHidden(question: string): Promise<string> {
  // With no output, readline takes the terminal out of echo mode and has nowhere to echo to.
  const reader = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  process.stderr.write(question);
  try {
    for await (const line of reader) return line;
    throw new PaddockError('interrupted', 'nothing was entered', {
      hint: 'nothing was changed',
      exitCode: EXIT.interrupted,
    });
  } finally {
    reader.close();
    process.stderr.write('\n');
  }
}

/** A secret from a hidden prompt, or from standard input when that is no terminal. */
export function readSecret(question: string): Promise<string> {
  return process.stdin.isTTY ? askHidden(question) : text(process.stdin);
}

/** From the variable `name`, or else typed: twice when it is new. */
export async function obtainPassphrase(name: string, label: string, age: 'new' | 'existing'): Promise<string> {
  const given = passphraseIn(process.env, name);
  if (given !== undefined) return given;
  if (!process.stdin.isTTY) throw new UsageError('a passphrase is needed', `set ${name}, or run this in a terminal`);
  const typed = await askHidden(`${label}: `);
  if (typed === '') throw new UsageError('the passphrase is empty', 'choose several unrelated words');
  if (age === 'new' && typed !== (await askHidden('Once more: '))) {
    throw new UsageError('the two passphrases differ', 'try again; nothing was changed');
  }
  return typed;
}
