import os from 'node:os';
import type { Command } from 'commander';
import { EXIT, PaddockError, Refusal } from '../../../base/errors.ts';
import { runProgram } from '../../../runtime/exec.ts';
import type { Ending } from '../../../security/sandbox/sandbox-types.ts';
import { type SettingsOptions, addAccessOptions, publishOption, resolveSettings } from '../access-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { inform } from '../output.ts';

/** As in a shell, a program that a signal ended gives this plus the signal's number. */
const SIGNAL_BASE = 128;

export function define(command: Command): void {
  addAccessOptions(command)
    .addOption(publishOption())
    .argument('<program>', 'the program, found through PATH inside the sandbox')
    .argument('[args...]', 'its arguments')
    .passThroughOptions()
    .action(async (program: string, args: string[], options: SettingsOptions) => {
      const settings = resolveSettings(options).last;
      for (const { message } of settings.warnings) onRemark(message);
      const signal = interruptSignal();
      const ending = await runProgram({ settings, argv: [program, ...args], signal, onRemark }).catch(notStarted);
      process.exitCode = signal.aborted ? EXIT.interrupted : exitCodeOf(ending);
    });
}

function onRemark(message: string): void {
  inform(`paddock: ${message}`);
}

function notStarted(error: unknown): never {
  const refused = error instanceof Refusal || (error instanceof PaddockError && error.code === 'sandbox_unavailable');
  if (!refused) throw error;
  throw new PaddockError(error.code, error.message, { hint: error.hint, exitCode: EXIT.notStarted });
}

function exitCodeOf({ exitCode, signal }: Ending): number {
  const numbers: Readonly<Record<string, number>> = { ...os.constants.signals };
  return exitCode ?? SIGNAL_BASE + (numbers[signal ?? ''] ?? 0);
}
