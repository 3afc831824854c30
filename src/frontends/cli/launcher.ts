#!/usr/bin/env node
// Starts the build's scripts with V8's compiled code from an earlier run, which saves most of the time that a start takes.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import vm from 'node:vm';
import zlib from 'node:zlib';
import { findFolders } from '../../runtime/folders.ts';
import { STATE_FILE, type State } from '../../update/places.ts';
import { COMMANDS, LEAN_COMMANDS } from './command-list.ts';

// The build fills this in.
declare const VERSION: string;

/** After a run this long, the time to look for a better cache goes unnoticed. */
const LONG_RUN_SECONDS = 5;
const CHECKSUM_BYTES = 4;

/** Each script ends with its hash. */
const HASH_LENGTH = 16;

const dist = path.dirname(fileURLToPath(import.meta.url));
const [, , word = ''] = process.argv;
const command = Object.hasOwn(COMMANDS, word) ? word : 'chat';
const program = LEAN_COMMANDS.includes(command) ? 'lean' : 'main';
// The cache is code, so it lives where no tool can write.
const folder = path.join(findFolders(process.env).data, 'compiled');
const loaded = new Map<string, { exports: unknown }>();
const scripts = path.join(dist, 'scripts');
/** Opened at the start, so that a run of many hours keeps its own scripts when the installation is replaced. */
const descriptors = new Map<string, number>();
const savers: (() => void)[] = [];
const requireFromNode = createRequire(import.meta.url);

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

function saveCache(script: vm.Script, use: string, edition: string, knownBytes: number): void {
  const cacheFile = path.join(folder, `${use}-${edition}`);
  const temporary = `${cacheFile}.${process.pid}`;
  try {
    // A command that keeps no data leaves none: without the data folder, this throws.
    if (!fs.existsSync(folder)) fs.mkdirSync(folder, { mode: 0o700 });
    const compiled = script.createCachedData();
    if (compiled.length <= knownBytes) return;
    for (const name of fs.readdirSync(folder)) if (name.startsWith(`${use}-v`)) fs.rmSync(path.join(folder, name));
    fs.writeFileSync(temporary, Buffer.concat([compiled, checksumOf(compiled)]), { mode: 0o600, flag: 'wx' });
    fs.renameSync(temporary, cacheFile);
  } catch {
    // The next start is merely slower, but half a file would keep a full disk full.
    if (fs.existsSync(temporary)) fs.rmSync(temporary, { force: true });
  }
}

/** The launcher of the release that `paddock update` has put in this one's place, if any. */
function replacement(): string | undefined {
  const root = path.dirname(dist);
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

function load(name: string): unknown {
  const known = loaded.get(name);
  if (known) return known.exports;
  const filename = path.join(scripts, `${name}.cjs`);
  const source = fs.readFileSync(descriptors.get(filename) ?? filename, 'latin1');
  // Each command runs other parts of the main script.
  const use = name === program ? command : name;
  const edition = `${process.version}-${process.arch}-${source.slice(-HASH_LENGTH)}`;
  const compiled = readCache(path.join(folder, `${use}-${edition}`));
  // In a clone, the build leaves each script parsed, which spares a first start most of its time.
  const cachedData = compiled ?? readCache(path.join(dist, '../.cache/parsed', edition));
  const script = new vm.Script(source, { filename, cachedData });
  const knownBytes = compiled && !script.cachedDataRejected ? compiled.length : 0;
  savers.push(() => {
    if (knownBytes === 0 || process.uptime() > LONG_RUN_SECONDS) saveCache(script, use, edition, knownBytes);
  });
  const module = { exports: {} };
  loaded.set(name, module);
  const require = (id: string): unknown =>
    id.startsWith('script:') ? load(id.slice('script:'.length)) : requireFromNode(id);
  (script.runInThisContext() as (...parameters: unknown[]) => void)(require, module, import.meta.url);
  return module.exports;
}

function start(): void {
  process.once('exit', (code) => {
    const didWork = code === 0 && !process.argv.some((argument) => /^(-h|--help|help|-V|--version)$/.test(argument));
    if (didWork) for (const save of savers) save();
  });
  for (const file of fs.readdirSync(scripts).map((name) => path.join(scripts, name))) {
    if (file.endsWith('.cjs')) descriptors.set(file, fs.openSync(file, 'r'));
  }
  load(program);
}

const launcher = replacement();
if (launcher) await import(pathToFileURL(launcher).href);
else start();
