#!/usr/bin/env node
// Starts the bundle with V8's compiled code from an earlier run, which saves most of the time that a start takes.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import vm from 'node:vm';
import zlib from 'node:zlib';
import { findFolders } from '../../runtime/folders.ts';
import { STATE_FILE, type State } from '../../update/places.ts';
import { COMMANDS } from './command-list.ts';

// The build fills these in.
declare const BUNDLE_HASH: string;
declare const VERSION: string;

/** After a run this long, the time to look for a better cache goes unnoticed. */
const LONG_RUN_SECONDS = 5;
const CHECKSUM_BYTES = 4;

const bundle = fileURLToPath(new URL('main.cjs', import.meta.url));
const [, , word = ''] = process.argv;
const command = Object.hasOwn(COMMANDS, word) ? word : 'chat';
// The cache is code, so it lives where no tool can write.
const folder = path.join(findFolders(process.env).data, 'compiled');
const edition = `${process.version}-${process.arch}-${BUNDLE_HASH}`;
const cacheFile = path.join(folder, `${command}-${edition}`);
// In a clone, the build leaves the bundle parsed, which spares a command's first start most of its time.
const parsedFile = path.join(path.dirname(bundle), '../.cache/parsed', edition);

// V8 runs damaged code without a check of its own.
function checksumOf(compiled: Buffer): Buffer {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32BE(zlib.crc32(compiled));
  return checksum;
}

function readCache(file: string): Buffer | undefined {
  try {
    const { uid, mode } = fs.statSync(file);
    const isOwn = !process.getuid || (uid === process.getuid() && (mode & 0o077) === 0);
    if (!isOwn) return undefined;
    const content = fs.readFileSync(file);
    const compiled = content.subarray(0, -CHECKSUM_BYTES);
    return checksumOf(compiled).equals(content.subarray(-CHECKSUM_BYTES)) ? compiled : undefined;
  } catch {
    return undefined;
  }
}

function saveCache(script: vm.Script, knownBytes: number): void {
  const temporary = `${cacheFile}.${process.pid}`;
  try {
    // A command that keeps no data leaves none: without the data folder, this throws.
    if (!fs.existsSync(folder)) fs.mkdirSync(folder, { mode: 0o700 });
    const compiled = script.createCachedData();
    if (compiled.length <= knownBytes) return;
    for (const name of fs.readdirSync(folder)) if (name.startsWith(`${command}-`)) fs.rmSync(path.join(folder, name));
    fs.writeFileSync(temporary, Buffer.concat([compiled, checksumOf(compiled)]), { mode: 0o600, flag: 'wx' });
    fs.renameSync(temporary, cacheFile);
  } catch {
    // The next start is merely slower, but half a file would keep a full disk full.
    if (fs.existsSync(temporary)) fs.rmSync(temporary, { force: true });
  }
}

/** The launcher of the release that `paddock update` has put in this one's place, if any. */
function replacement(): string | undefined {
  const root = path.dirname(path.dirname(bundle));
  const stateFile = path.join(root, STATE_FILE);
  if (!fs.existsSync(stateFile)) return undefined;
  try {
    const { installed, current } = JSON.parse(fs.readFileSync(stateFile, 'utf8')) as State;
    if (installed !== VERSION || current.folder === '.') return undefined;
    return fs.realpathSync(path.join(root, current.folder, 'dist/paddock.js'));
  } catch {
    // To run this older version in silence might bring back a fault that the update mended.
    const updates = path.dirname(stateFile);
    process.stderr.write(
      `error: the update in ${updates} is damaged\nhint: delete that folder to return to ${VERSION}\n`,
    );
    return process.exit(1);
  }
}

function start(): void {
  const compiled = readCache(cacheFile);
  const cachedData = compiled ?? readCache(parsedFile);
  const script = new vm.Script(fs.readFileSync(bundle, 'latin1'), { filename: bundle, cachedData });
  const knownBytes = compiled && !script.cachedDataRejected ? compiled.length : 0;
  process.once('exit', (code) => {
    const didWork = code === 0 && !process.argv.some((argument) => /^(-h|--help|help|-V|--version)$/.test(argument));
    if (didWork && (knownBytes === 0 || process.uptime() > LONG_RUN_SECONDS)) saveCache(script, knownBytes);
  });
  (script.runInThisContext() as (load: NodeJS.Require, url: string) => void)(createRequire(bundle), import.meta.url);
}

const launcher = replacement();
if (launcher) await import(pathToFileURL(launcher).href);
else start();
