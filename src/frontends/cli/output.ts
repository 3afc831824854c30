import { systemCode } from '../../base/errors.ts';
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

let onReaderGone = (): void => process.exit();
let draining: Promise<void> | undefined;

/** A reader such as `head` may leave early. That ends the program, at once unless `stop` was given here. */
export function whenReaderLeaves(stop: () => void): void {
  onReaderGone = stop;
}

export function watchOutput(onFailure: (error: unknown) => void): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error) => {
      if (systemCode(error) === 'EPIPE') onReaderGone();
      // When the window has closed, the hang-up that comes with that ends the work in good order.
      else if (stream === process.stdout && !(systemCode(error) === 'EIO' && stream.isTTY)) onFailure(error);
    });
  }
}

/** A promise while the reader of standard output is behind. */
export function outputBacklog(): Promise<void> | undefined {
  if (!process.stdout.writableNeedDrain) return undefined;
  return (draining ??= new Promise((resolve) => {
    const done = (): void => {
      process.stdout.off('drain', done).off('error', done);
      draining = undefined;
      resolve();
    };
    process.stdout.on('drain', done).on('error', done);
  }));
}
