import readline from 'node:readline/promises';
import { oneLine } from '../../base/terminal-text.ts';

let lastQuestion: Promise<unknown> = Promise.resolve();

/** Asks in the terminal, one question at a time. Without a terminal, the answer is no. */
export function confirm(question: string): Promise<boolean> {
  const answer = lastQuestion.then(() => process.stdin.isTTY && askNow(question));
  lastQuestion = answer;
  return answer;
}

async function askNow(question: string): Promise<boolean> {
  const terminal = readline.createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${oneLine(question)} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
