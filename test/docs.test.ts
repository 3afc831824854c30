import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { installationRoot } from '../src/config/folders.ts';
import { COMMANDS } from '../src/frontends/cli/command-list.ts';
import { Scratch } from './support/scratch.ts';

const root = installationRoot();
const pagesIn = (folder) =>
  fs
    .readdirSync(path.join(root, folder))
    .flatMap((name) => (name.endsWith('.md') ? path.join(root, folder, name) : []));
const pages = [...pagesIn('.'), ...pagesIn('docs')];
const textOf = (page) => fs.readFileSync(page, 'utf8');
const anchorsIn = (page) =>
  [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link in the manual leads to a file and a heading that exist', () => {
  const broken = pages.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? path.resolve(path.dirname(page), file) : page;
      return fs.existsSync(target) && (!anchor || anchorsIn(target).includes(anchor))
        ? []
        : `${path.basename(page)} ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test('the README lists every page, and the manual names every command', () => {
  const readme = textOf(path.join(root, 'README.md'));
  const manual = pages.map(textOf).join();
  expect(pagesIn('docs').filter((page) => !readme.includes(`docs/${path.basename(page)}`))).toEqual([]);
  expect(Object.keys(COMMANDS).filter((name) => !manual.includes(`paddock ${name}`))).toEqual([]);
});

test('every command has help', async () => {
  const scratch = new Scratch();
  for (const name of Object.keys(COMMANDS)) {
    expect(await scratch.paddock([name, '--help'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`Usage: paddock ${name}`),
    });
  }
});
