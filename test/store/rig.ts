import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { expect, onTestFinished } from 'vitest';
import { NODE_BUNDLE } from '../../scripts/lib/bundling.mjs';
import { installationRoot } from '../../src/config/folders.ts';
import { storeOf } from '../../src/store/index.ts';
import { filesEndingIn } from '../../src/store/keys/key-home.ts';
import { openCore } from '../../src/store/open.ts';
import { connect, databaseFile } from '../../src/store/schema.ts';
import { CLI } from '../support/scratch.ts';

export const ACTOR = { via: 'run', name: 'tester' };
export const TOKEN = ['ghp', 'Zx81kLq0Vb7Tn3Wc5Yd9Rf2Hg4Jm6Ps8Ua1E'].join('_');

export const databaseOf = (scratch) => databaseFile(scratch.folders.data);
export const keyFilesOf = (scratch) => filesEndingIn(scratch.folders.keyHome, '.key');
export const headFileOf = (scratch) => filesEndingIn(scratch.folders.keyHome, '.head')[0];
export const withCode = (code) => expect.objectContaining({ code });
export const note = (text) => ({ kind: 'note', text });
export const message = (text) => ({ kind: 'message', body: { role: 'user', text } });
export const jsonLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** The scratch home's store, in this process. `database` is another connection, for looking and tampering. */
export function open(scratch, env = {}) {
  const core = openCore({ folders: scratch.folders, environment: { ...scratch.env, ...env } });
  const store = storeOf(core);
  const database = connect(databaseOf(scratch));
  onTestFinished(() => store.close());
  onTestFinished(() => database.close());
  return { store, core, database };
}

/** A chat with one message and one record, both holding `text`. */
export function addChat(store, text, workspace = '/workspace') {
  const chat = store.chats.create({ workspace, title: text });
  chat.append(message(text));
  store.timeline.append(ACTOR, note(text), chat.id);
  chat.release();
  return chat.id;
}

export const textsOf = (store, id) => [...store.chats.entries(id)].map(({ body }) => body.text);

/** Read by another process: closing a database's file in this one would drop SQLite's locks on it. */
export function bytesBelow(folder) {
  return execFileSync('find', [folder, '-type', 'f', '-exec', 'cat', '{}', '+'], { maxBuffer: 2 ** 28 });
}

export async function succeed(runner, args, options?) {
  const result = await runner.paddock(args, options);
  expect(result, `paddock ${args.join(' ')}`).toMatchObject({ code: 0 });
  return result.stdout;
}

/** Builds a program that runs `body` with `store` and `core` open. Its imports start at the project's root. */
export function storeProgram(body) {
  const root = installationRoot();
  fs.mkdirSync(path.join(root, '.cache'), { recursive: true });
  // Inside the project, where libsql is found.
  const folder = fs.mkdtempSync(path.join(root, '.cache/program-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const contents = `
    import { findFolders } from './src/config/folders.ts';
    import { storeOf } from './src/store/index.ts';
    import { openCore } from './src/store/open.ts';
    const core = openCore({ folders: findFolders(process.env), environment: process.env });
    const store = storeOf(core);
    ${body}`;
  const outfile = path.join(folder, 'main.mjs');
  buildSync({ ...NODE_BUNDLE, stdin: { contents, resolveDir: root }, outfile });
  return outfile;
}

export function execute([program, ...args], { cwd, env, input = '' }) {
  return new Promise((resolve) => {
    const child = execFile(program, args, { cwd, env, maxBuffer: 2 ** 28 }, (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, signal: child.signalCode, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

export const runProgram = (scratch, file, ...args) =>
  execute([process.execPath, file, ...args], { cwd: scratch.workspace, env: scratch.env });

const UNSHARE = ['--map-root-user', '--mount'];
/** Runs Paddock and scripts in a private mount namespace, where `mount` was given `mountArguments`. */
export async function withMount(scratch, mountArguments, workspace = scratch.workspace) {
  const script = 'mount "$@" && echo mounted && exec cat';
  const holder = spawn('unshare', [...UNSHARE, 'sh', '-c', script, 'sh', ...mountArguments], { env: scratch.env });
  onTestFinished(() => void holder.kill('SIGKILL'));
  await once(holder.stdout, 'data');
  const enter = ['nsenter', `--target=${holder.pid}`, '--user', '--mount', '--preserve-credentials'];
  const inside = (command, { env = {}, input = '' } = {}) =>
    execute([...enter, 'env', '-C', workspace, ...command], { cwd: '/', env: { ...scratch.env, ...env }, input });
  return {
    paddock: (args, options?) => inside([process.execPath, CLI, ...args], options),
    shell: (text) => inside(['sh', '-c', text]),
  };
}
