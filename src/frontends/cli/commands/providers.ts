import { PROVIDERS } from '../../../protocol/providers.ts';
import { Argument, type Command } from 'commander';
import { UsageError } from '../../../base/errors.ts';
import { localActor } from '../../../runtime/history.ts';
import {
  addProviderKey,
  describeAddress,
  forgetProviderKey,
  listProviderKeys,
} from '../../../runtime/provider-keys.ts';
import { withStore } from '../../../runtime/store.ts';
import type { ProviderAddress } from '../../../store/provider-keys.ts';
import { readSecret } from '../history/hidden-input.ts';
import { inform, print, printJson } from '../output.ts';

interface Options {
  readonly baseUrl?: string;
  readonly json?: boolean;
}

const LONGEST_KEY = 8192;

export function define(command: Command): void {
  command.command('list', { isDefault: true }).description('List the stored keys (the default)').action(list);
  const changes = [
    command.command('add').description("Store a provider's key, typed unseen or read from standard input").action(add),
    command.command('remove').description("Forget a provider's key").action(remove),
  ];
  for (const change of changes) {
    change
      .addArgument(new Argument('<provider>').choices(PROVIDERS.filter((name) => name !== 'local')))
      .option('--base-url <url>', "the one address that the key is sent to (default: the provider's own)");
  }
  for (const subcommand of command.commands) subcommand.option('--json', 'print JSON');
}

async function list({ json }: Options): Promise<void> {
  const addresses = await withStore(listProviderKeys);
  if (json) return printJson(addresses);
  if (addresses.length === 0) inform('No keys are stored. Add one with `paddock providers add PROVIDER`.');
  for (const address of addresses) print(describeAddress(address));
}

async function add(provider: string, options: Options): Promise<void> {
  const address = addressOf(provider, options);
  const key = (await readSecret(`Key for ${describeAddress(address)}: `)).trim();
  // It goes into an HTTP header.
  if (!/^[!-~]+$/.test(key) || key.length > LONGEST_KEY) {
    throw new UsageError(
      'that is not a key',
      `give the key alone: up to ${LONGEST_KEY} ASCII characters, with no spaces`,
    );
  }
  await withStore((store) => addProviderKey(store, address, key, localActor()));
  if (options.json) printJson(address);
  else print(`Stored the key for ${describeAddress(address)}.`);
}

async function remove(provider: string, options: Options): Promise<void> {
  const address = addressOf(provider, options);
  await withStore((store) => forgetProviderKey(store, address, localActor()));
  if (options.json) printJson(address);
  else print(`Removed the key for ${describeAddress(address)}.`);
}

function addressOf(provider: string, { baseUrl }: Options): ProviderAddress {
  if (baseUrl === undefined) {
    if (provider !== 'openai-compatible') return { provider };
    throw new UsageError('openai-compatible has no address of its own', 'add --base-url URL');
  }
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new UsageError('--base-url is not a plain HTTP address', 'give one such as https://example.org/v1');
  }
  return { provider, baseUrl: url.href.replace(/\/+$/, '') };
}
