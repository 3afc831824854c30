import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { create } from 'tar';
import { sha256 } from '../../src/base/hash.ts';
import { installationRoot } from '../../src/config/folders.ts';
import { rollBack, update } from '../../src/update/index.ts';
import { publicKeyOf, signManifest } from '../../src/update/signatures.ts';
import { runProgram } from '../support/run-program.ts';
import { Scratch } from '../support/scratch.ts';

export const { version: INSTALLED } = JSON.parse(fs.readFileSync('package.json', 'utf8'));

export function newKey() {
  const { privateKey } = generateKeyPairSync('ed25519');
  return { privateKey, publicKey: publicKeyOf(privateKey) };
}

function trustText(keys, revoked = [], feed?) {
  const names = (list) => list.map(({ publicKey }) => publicKey);
  return JSON.stringify({ format: 1, feed, keys: names(keys), revoked: names(revoked) });
}

/** An installation of the built CLI that trusts `key`, and a feed for releases that only print their version. */
export class ReleaseKit {
  scratch = new Scratch();
  key = newKey();
  root = this.scratch.path('../outside/paddock-agent');
  feed = this.scratch.path('../outside/the feed');

  constructor() {
    for (const name of ['dist/paddock.js', 'dist/scripts']) {
      fs.cpSync(path.join(installationRoot(), name), path.join(this.root, name), { recursive: true });
    }
    fs.symlinkSync(path.join(installationRoot(), 'node_modules'), path.join(this.root, 'node_modules'));
    this.scratch.write(`${this.root}/package.json`, JSON.stringify({ type: 'module', version: INSTALLED }));
    this.trust([this.key]);
  }

  trust(keys, revoked = [], feed?) {
    this.scratch.write(`${this.root}/release/trust.json`, trustText(keys, revoked, feed));
  }

  /** Replaces what the feed offers, and gives the archive's path. `arrange` may change the package before it is packed. */
  publish(version, { signers = [this.key], keys = [this.key], revoked = [], fields = {}, arrange } = {}) {
    const source = fs.mkdtempSync(path.join(this.scratch.root, 'source-'));
    const write = (name, content, mode?) => this.scratch.write(path.join(source, 'package', name), content, mode);
    write('package.json', JSON.stringify({ version }));
    write('release/trust.json', trustText(keys, revoked));
    write('dist/paddock.js', `console.log('${version}');`, 0o755);
    arrange?.(write, path.join(source, 'package'));

    const name = `paddock-agent-${version}.tgz`;
    const file = path.join(this.feed, name);
    fs.mkdirSync(this.feed, { recursive: true });
    create({ file, cwd: source, gzip: true, sync: true }, ['package']);
    const files = [{ name, size: fs.statSync(file).size, sha256: sha256(fs.readFileSync(file)) }];
    const expires = new Date(Date.now() + 24 * 3600 * 1000).toISOString();
    const manifest = JSON.stringify({
      format: 1,
      name: 'paddock-agent',
      version,
      node: '20.19.0',
      expires,
      files,
      ...fields,
    });
    const privateKeys = signers.map(({ privateKey }) => privateKey);
    this.scratch.write(`${this.feed}/manifest.json`, manifest);
    this.scratch.write(`${this.feed}/manifest.sig`, signManifest(Buffer.from(manifest), privateKeys));
    return file;
  }

  update(more = {}) {
    return update({ root: this.root, environment: {}, feed: this.feed, ...more });
  }

  rollBack() {
    return rollBack(this.root);
  }

  paddock(...args) {
    return runProgram(this.scratch, [process.execPath, `${this.root}/dist/paddock.js`, ...args]);
  }

  async runningVersion() {
    return (await this.paddock('--version')).stdout.trim();
  }

  /** The versions whose files lie in the installation's updates. */
  kept() {
    const folder = `${this.root}/updates`;
    const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
    return names
      .filter((name) => name !== 'lock')
      .map((name) => name.replace(/-.*/, ''))
      .sort();
  }
}
