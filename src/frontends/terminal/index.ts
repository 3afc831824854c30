import { setImmediate } from 'node:timers/promises';
import { EXIT } from '../../base/errors.ts';
import { interruptSignal } from '../cli/interrupt.ts';
import type { TerminalOptions } from './chat.ts';
import { Stage } from './ui/stage.ts';

/** Draws the editor first. The store, the agent and the renderers load while the user begins to type. */
export async function openTerminal(options: TerminalOptions): Promise<void> {
  const signal = interruptSignal();
  process.once('SIGQUIT', () => process.exit(EXIT.interrupted));
  const stage = new Stage();
  try {
    await setImmediate();
    const { runApp } = await import('./app.ts');
    await runApp(stage, options, signal);
  } finally {
    await stage.close();
  }
  if (signal.aborted) process.exitCode = EXIT.interrupted;
}
