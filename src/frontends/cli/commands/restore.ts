import fs from 'node:fs';
import type { Command } from 'commander';
import { UsageError } from '../../../base/errors.ts';
import { localActor } from '../../../runtime/history.ts';
import { databaseFile, kindOfBackup, restore } from '../../../runtime/maintenance.ts';
import { storeOptions } from '../../../runtime/store.ts';
import { obtainPassphrase } from '../history/hidden-input.ts';
import { localTime } from '../history/story.ts';
import { print, printJson } from '../output.ts';
import { confirm } from '../confirm.ts';

const QUESTION = 'Set the present database aside, and restore the backup?';

export function define(command: Command): void {
  command
    .argument('<file>', 'a backup; its passphrase comes from PADDOCK_BACKUP_PASSPHRASE, or is typed')
    .option('--yes', 'replace the present database without asking')
    .option('--json', 'print JSON')
    .action(run);
}

async function run(file: string, { yes, json }: { readonly yes?: boolean; readonly json?: boolean }): Promise<void> {
  const options = storeOptions();
  const sealed = kindOfBackup(file) === 'sealed';
  if (!yes && fs.existsSync(databaseFile(options.folders.data)) && !(await confirm(QUESTION))) {
    throw new UsageError('there is a database already; nothing was changed', 'add --yes to set it aside and restore');
  }
  const passphrase = sealed
    ? await obtainPassphrase('PADDOCK_BACKUP_PASSPHRASE', 'Backup passphrase', 'existing')
    : undefined;
  const { createdAt, replaced } = restore(options, localActor(), file, passphrase);
  if (json) return printJson({ file, createdAt, replaced });
  print(createdAt ? `Restored the backup of ${localTime(createdAt)}.` : `Restored ${file}.`);
  if (replaced) print(`The database from before is in ${replaced}; remove that when you no longer need it.`);
}
