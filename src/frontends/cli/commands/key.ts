import { type Command, Option } from 'commander';
import { PaddockError, UsageError } from '../../../base/errors.ts';
import { localActor } from '../../../runtime/history.ts';
import { keyStatus, relocateKey, rotateKey } from '../../../runtime/maintenance.ts';
import { storeOptions, withStore } from '../../../runtime/store.ts';
import type { KeyStatus } from '../../../store/keys/status.ts';
import { warnOfPendingErasure } from '../history/erasure.ts';
import { obtainPassphrase } from '../history/hidden-input.ts';
import { print, printJson } from '../output.ts';

interface Options {
  readonly json?: boolean;
}

export function define(command: Command): void {
  command.command('status', { isDefault: true }).description('Say where the key is (the default)').action(status);
  command
    .command('rotate')
    .description('Replace the key; a new passphrase comes from PADDOCK_NEW_DB_KEY, or is typed')
    .addOption(new Option('--to <kind>', 'the kind of the new key (default: as now)').choices(['file', 'passphrase']))
    .action(rotate);
  command
    .command('relocate')
    .description('Prove a key file that lies beside a database, and move it to the key home')
    .requiredOption('--db <file>', 'the database')
    .action(relocate);
  for (const subcommand of command.commands) subcommand.option('--json', 'print JSON');
}

async function status({ json }: Options): Promise<void> {
  const found = await withStore((_, core) => keyStatus(core));
  if (json) return printJson(found);
  print(`Database    ${found.database}`);
  print(`Key         ${found.keyFile ?? 'from the passphrase in PADDOCK_DB_KEY'}`);
  print(`Key home    ${found.keyHome}`);
  print(`Generation  ${found.generation}`);
  print(`Public key  ${found.publicKey}`);
}

function rotate({ to, json }: Options & { readonly to?: KeyStatus['source'] }): Promise<void> {
  return withStore(async (_, core) => {
    const before = core.keyring.source.passphrase;
    const wantsPassphrase = (to ?? keyStatus(core).source) === 'passphrase';
    const passphrase = wantsPassphrase
      ? await obtainPassphrase('PADDOCK_NEW_DB_KEY', 'New passphrase', 'new')
      : undefined;
    if (passphrase !== undefined && passphrase.normalize('NFKC') === before?.normalize('NFKC')) {
      throw new UsageError('the new passphrase is the old one', 'choose another, or use --to file');
    }
    rotateKey(core, localActor(), passphrase);
    warnOfPendingErasure(core);
    const after = keyStatus(core);
    if (json) return printJson(after);
    print(
      after.keyFile ? `The new key is ${after.keyFile}.` : 'From now on, set PADDOCK_DB_KEY to the new passphrase.',
    );
    if (before !== undefined && after.keyFile) print('From now on, leave PADDOCK_DB_KEY unset.');
    print('Sealed backups still open. A copy made with --without-keys needs the old key, so make a new one.');
  });
}

function relocate({ db, json }: Options & { readonly db: string }): void {
  const relocation = relocateKey(db, storeOptions().folders);
  if (json) printJson(relocation);
  else {
    print(
      `The key opens ${db}, and is now ${relocation.keyFile}. If the folder was ever copied, run \`paddock key rotate\`.`,
    );
  }
  if (relocation.left.length === 0) return;
  throw new PaddockError('key_beside_database', `not a key of this database: ${relocation.left.join(', ')}`, {
    hint: 'move it out of that folder yourself',
  });
}
