import { isatty } from 'node:tty';
import { EXIT } from '../../base/errors.ts';
import { whenReaderLeaves } from './output.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** npm passes Ctrl-C on to a child that the terminal has signalled too, so one key press can arrive twice. */
const SAME_PRESS_MS = 500;

/** Fires on Ctrl-C, a request to end or a closed pipe, so that work can stop cleanly. A second Ctrl-C exits at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt = Infinity;
  // Node undoes what `nohup` does to the signal, but not that it takes the streams off the terminal.
  const hasTerminal = [0, 1, 2].some(isatty);
  whenReaderLeaves(() => controller.abort());
  for (const name of SIGNALS) {
    process.on(name, () => {
      if (name === 'SIGHUP' && !hasTerminal) return;
      if (performance.now() - firstAt > SAME_PRESS_MS) process.exit(EXIT.interrupted);
      firstAt = Math.min(firstAt, performance.now());
      controller.abort();
    });
  }
  return controller.signal;
}
