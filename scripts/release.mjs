// `npm run release -- COMMAND`; see docs/development/releases.md.
import path from 'node:path';
import { prepare } from './lib/prepare.mjs';
import { fail } from './lib/project.mjs';

prepare();
const { Command } = await import('commander');
const { buildRelease } = await import('./release/build.mjs');
const { loadKeys, makeKey, revokeKey } = await import('./release/keys.mjs');
const { signRelease } = await import('./release/sign.mjs');

// npm runs scripts in the package's folder; the user's paths are relative to where they called it.
const userPath = (name) => path.resolve(process.env.INIT_CWD ?? '.', name);
const collectPath = (name, earlier = []) => [...earlier, userPath(name)];

function lifetime(text) {
  if (!/^\d+$/.test(text) || Number(text) < 1 || Number(text) > 366) fail(`--days is ${text}`, 'give 1 to 366');
  return Number(text);
}

const program = new Command('npm run release --');
const signingCommand = (name) =>
  program
    .command(name)
    .argument('<folder>', "the release's folder", userPath)
    .option('--key <file>', 'a private key to sign with; may repeat', collectPath)
    .option('--days <n>', 'how long the manifest holds', lifetime, 90);

program
  .command('key')
  .description('Make a signing key, and add it to the trust list')
  .argument('<file>', 'where to keep the private key, outside any repository', userPath)
  .action(makeKey);
program.command('revoke').description('Revoke a key of the trust list').argument('<public-key>').action(revokeKey);
signingCommand('build')
  .description('Build the commit that is checked out, and sign it if given a key')
  .option('--no-windows', 'leave out the Windows installer')
  .action(async (folder, { key, days, windows }) => {
    // First, so that a wrong passphrase costs no build.
    const keys = key && loadKeys(key);
    await buildRelease(folder, { windows });
    if (keys) signRelease(folder, keys, days);
    else console.log('It is not signed, so `paddock update` will not take it.');
  });
signingCommand('sign')
  .description('Sign a built release, or renew its manifest')
  .action((folder, { key, days }) => {
    if (!key) fail('no key is named', 'pass --key FILE');
    signRelease(folder, loadKeys(key), days);
  });

await program.parseAsync().catch((error) => fail(error.message, error.hint ?? 'see docs/development/releases.md'));
