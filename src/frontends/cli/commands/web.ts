import { once } from 'node:events';
import type { Command } from 'commander';
import { COCKPIT_PORT } from '../../../protocol/choices.ts';
import { withRuntime } from '../../../runtime/index.ts';
import { describeError } from '../../../runtime/redaction.ts';
import { openBrowser } from '../../web/open-browser.ts';
import { type RunningCockpit, startCockpit } from '../../web/server.ts';
import {
  type SettingsOptions,
  addAccessOptions,
  addModelOptions,
  publishOption,
  resolveSettings,
  wholeNumber,
} from '../access-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { inform, print, printJson } from '../output.ts';

interface WebOptions extends SettingsOptions {
  readonly port?: number;
  readonly open: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  addModelOptions(addAccessOptions(command))
    .addOption(publishOption())
    .option(
      '--port <n>',
      `the port on 127.0.0.1; 0 picks a free one (default: ${COCKPIT_PORT}, if free)`,
      wholeNumber(0, 65_535),
    )
    .option('--no-open', 'do not open a browser')
    .option('--json', 'print the sign-in link and the bearer token as one line')
    .action(serve);
}

async function serve({ port, open, json, ...options }: WebOptions): Promise<void> {
  const settings = resolveSettings(options);
  const { scope, environment } = settings.last;
  const interrupted = once(interruptSignal(), 'abort');
  await withRuntime(async (runtime) => {
    const cockpit = await startCockpit({ runtime, settings, onError }, port);
    try {
      if (json) printJson({ url: cockpit.signInLink(), token: cockpit.token });
      else greet(cockpit);
      if (open && openBrowser(cockpit.signInLink(), scope.folders.data, environment)) inform('Opening a browser…');
      await interrupted;
    } finally {
      if (process.stdin.isTTY) process.stdin.pause();
      cockpit.close();
    }
  });
}

function greet(cockpit: RunningCockpit): void {
  inform(`The cockpit runs at ${cockpit.origin}. This link signs one browser in:`);
  print(cockpit.signInLink());
  if (!process.stdin.isTTY) return;
  inform('Press Enter for another link, and Ctrl-C to stop.');
  process.stdin.on('data', () => print(cockpit.signInLink()));
}

function onError(error: unknown): void {
  inform(`error: ${describeError(error).message}`);
}
