import { makeVisible } from '../../base/terminal-text.ts';

/** A result, for standard output. */
export function print(text: string): void {
  process.stdout.write(`${makeVisible(text)}\n`);
}

/** One line of machine-readable output. */
export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

/** Anything that is not the result, for standard error. */
export function inform(text: string): void {
  process.stderr.write(`${makeVisible(text)}\n`);
}
