import type { Command } from 'commander';
import { EXIT } from '../../../base/errors.ts';
import type { Check } from '../../../runtime/doctor/check.ts';
import { runChecks } from '../../../runtime/doctor/index.ts';
import { redactValue } from '../../../runtime/redaction.ts';
import { type SettingsOptions, addAccessOptions, addModelOptions, resolveSettings } from '../access-options.ts';
import { print, printJson } from '../output.ts';

const MARKS = { ok: '✓', warning: '!', failed: '✗' } as const;

export function define(command: Command): void {
  addModelOptions(addAccessOptions(command))
    .option('--json', 'print the checks as an array')
    .action(async (options: SettingsOptions & { readonly json?: boolean }) => {
      const checks = redactValue(await runChecks(() => resolveSettings(options).last));
      if (options.json) printJson(checks);
      else printChecks(checks);
      if (checks.some(({ status }) => status === 'failed')) process.exitCode = EXIT.failed;
    });
}

function printChecks(checks: readonly Check[]): void {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const indent = ' '.repeat(width + 4);
  for (const { name, status, detail, remedy } of checks) {
    print(`${MARKS[status]} ${name.padEnd(width)}  ${detail}`);
    if (remedy && status !== 'ok') print(`${indent}remedy: ${remedy.replaceAll('\n', `\n${indent}`)}`);
  }
}
