import { EXIT } from '../../base/errors.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** npm passes Ctrl-C on to a child that the terminal has signalled too, so one key press can arrive twice. */
const SAME_PRESS_MS = 500;

/** Fires on Ctrl-C or a request to end, so that work can stop cleanly. A second Ctrl-C exits at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt = Infinity;
  for (const name of SIGNALS) {
    process.on(name, () => {
      if (performance.now() - firstAt > SAME_PRESS_MS) process.exit(EXIT.interrupted);
      firstAt = Math.min(firstAt, performance.now());
      controller.abort();
    });
  }
  return controller.signal;
}
