import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { UsageError } from '../../../base/errors.ts';
import { isWithin, realPathSoFar } from '../../../base/paths.ts';
import { formatBytes } from '../../../base/wording.ts';
import { localActor } from '../../../runtime/history.ts';
import { backUp } from '../../../runtime/maintenance.ts';
import { storeOptions, withStore } from '../../../runtime/store.ts';
import { obtainPassphrase } from '../history/hidden-input.ts';
import { print, printJson } from '../output.ts';

interface Options {
  readonly withoutKeys?: boolean;
  readonly force?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<file>', 'the file to make; its passphrase comes from PADDOCK_BACKUP_PASSPHRASE, or is typed')
    .option('--without-keys', 'copy the encrypted database alone, with no passphrase')
    .option('--force', 'replace the file if it exists')
    .option('--json', 'print JSON')
    .action(run);
}

async function run(file: string, { withoutKeys = false, force = false, json }: Options): Promise<void> {
  checkTarget(file, force);
  const passphrase = withoutKeys
    ? undefined
    : await obtainPassphrase('PADDOCK_BACKUP_PASSPHRASE', 'Backup passphrase', 'new');
  await withStore((_, core) => backUp(core, localActor(), file, passphrase));
  const bytes = fs.statSync(file).size;
  if (json) return printJson({ file, bytes, keys: !withoutKeys });
  print(
    `Wrote ${file} (${formatBytes(bytes)}). It opens only with ${withoutKeys ? 'the present key' : 'its passphrase'}.`,
  );
}

function checkTarget(file: string, force: boolean): void {
  const { data, keyHome } = storeOptions().folders;
  if ([data, keyHome].some((folder) => isWithin(folder, realPathSoFar(file)))) {
    throw new UsageError(`${file} is inside Paddock's own folders`, 'choose a place that would outlive them');
  }
  if (!fs.existsSync(path.dirname(file))) {
    throw new UsageError(`there is no folder ${path.dirname(file)}`, 'make it, or choose another place');
  }
  const existing = fs.lstatSync(file, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw new UsageError(`${file} is not a regular file`, 'name a new file');
  if (existing && !force) throw new UsageError(`${file} exists`, 'name a new file, or add --force');
}
