import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI, Scratch } from './support/scratch.ts';

async function withCache() {
  const scratch = new Scratch();
  await scratch.paddock(['flags']);
  const folder = path.join(scratch.folders.data, 'compiled');
  return { scratch, file: path.join(folder, fs.readdirSync(folder)[0]) };
}

test('compiled code is kept for the next start, and used as it is', async () => {
  const { scratch, file } = await withCache();
  const before = fs.statSync(file);
  expect((await scratch.paddock(['flags'])).code).toBe(0);
  const after = fs.statSync(file);
  // A cache that was not taken is written anew. One that was is replaced only by a larger one, after a long run.
  expect([before.mode & 0o777, after.mtimeMs === before.mtimeMs || after.size > before.size]).toEqual([0o600, true]);
});

test.each([
  ['is no compiled code', (file) => fs.writeFileSync(file, 'damaged')],
  ['is damaged within', (file) => fs.writeFileSync(file, fs.readFileSync(file).fill(0xee, 2000, 4000))],
  ['was cut short', (file) => fs.truncateSync(file, 5000)],
  ['others can write', (file) => fs.chmodSync(file, 0o666)],
])('a cache that %s is replaced', async (_name, spoil) => {
  const { scratch, file } = await withCache();
  spoil(file);
  const spoilt = fs.statSync(file);
  expect((await scratch.paddock(['flags'])).code).toBe(0);
  const { size, mode, mtimeMs } = fs.statSync(file);
  expect([mode & 0o777, size > 5000, mtimeMs > spoilt.mtimeMs]).toEqual([0o600, true, true]);
});

test('a command that keeps no data leaves none', async () => {
  const scratch = new Scratch();
  expect((await scratch.paddock(['redact'], { input: 'plain' })).stdout).toBe('plain');
  expect(fs.readdirSync(scratch.home)).toEqual([]);
});

test('each package that is set apart loads, and exports something', () => {
  const folder = path.join(path.dirname(CLI), 'scripts');
  const names = fs
    .readdirSync(folder)
    .filter((name) => name.endsWith('.cjs') && !['main.cjs', 'lean.cjs'].includes(name));
  const script = `require('reflect-metadata');
    for (const file of process.argv.slice(1)) {
      const own = {};
      vm.runInThisContext(fs.readFileSync(file, 'latin1'))(require, own, url.pathToFileURL(file).href);
      for (const [name, load] of Object.entries(own.exports)) console.log(name, Object.keys(load()).length);
    }`;
  const loaded = execFileSync(process.execPath, ['-e', script, ...names.map((name) => path.join(folder, name))], {
    encoding: 'utf8',
    stdio: 'pipe',
  });
  expect(loaded).toMatch(/^pg [1-9]/m);
  expect(loaded).not.toMatch(/ 0$/m);
});
