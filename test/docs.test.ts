import { CLI } from './support/scratch.ts';
import { startModelServer } from './support/model-server.ts';
import { call } from './support/agent.ts';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { installationRoot } from '../src/config/folders.ts';
import { COMMANDS } from '../src/frontends/cli/command-list.ts';
import { Scratch } from './support/scratch.ts';

const root = installationRoot();
const pagesIn = (folder) =>
  fs
    .readdirSync(path.join(root, folder))
    .flatMap((name) => (name.endsWith('.md') ? path.join(root, folder, name) : []));
const manual = [...pagesIn('docs'), ...pagesIn('docs/development')];
const pages = [...pagesIn('.'), ...manual];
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

test('the README lists every page', () => {
  const readme = textOf(path.join(root, 'README.md'));
  expect(manual.filter((page) => !readme.includes(path.relative(root, page)))).toEqual([]);
});

test("the guide's commands do what it says", { timeout: 120_000 }, async () => {
  const write = (name, content) => call('write_file', { path: name, content });
  const scripts = {
    'empty cart': [call('edit_file', { path: 'cart.mjs', old_text: 'sum + price)', new_text: 'sum + price, 0)' })],
    discount: [write('discount.mjs', 'export const discount = (price) => price * 0.9;\n')],
    README: [write('README.md', '# Shop\n'), write('AGENTS.md', 'Run node --test.\n')],
  };
  const answer = ({ messages }) => {
    const { content } = messages.findLast(({ role }) => role === 'user');
    return (
      Object.entries(scripts)
        .find(([words]) => content.includes(words))[1]
        .shift() ?? 'Done.'
    );
  };
  const server = await startModelServer(Array(20).fill(answer));
  const scratch = new Scratch();
  scratch.writeSettings({ baseUrl: server.flags[1], model: 'any' });
  scratch.write('../home/.gitconfig', '[user]\nname = Me\nemail = me@example.org\n');
  const blocks = [...textOf(path.join(root, 'docs/guide.md')).matchAll(/```sh\n([^]*?)```/g)].map(([, block]) => block);
  const script = [`paddock() { "${process.execPath}" "${CLI}" "$@"; }\n`, ...blocks].join('');
  // The guide's reader has slept by then.
  const overnight = script.replace('paddock task list', 'paddock task wait "$docs" || true\n$&');
  const { stdout } = await promisify(execFile)('bash', ['-ec', overnight], {
    cwd: scratch.workspace,
    env: scratch.env,
  });
  expect(stdout).toMatch(
    /\+.*sum \+ price, 0\)[^]*sum \+ price\);\n}\n\/\/ Prices are in cents[^]*AGENTS.md is protected[^]*passed on the final files/,
  );
  expect(scratch.shell('cd shop; git status --short; node --test >/dev/null && tail -n 1 cart.mjs')).toBe(
    ' M cart.mjs\n?? discount.mjs\n// Prices are in cents.\n',
  );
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
