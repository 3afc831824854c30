import fs from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { writeModel } from '../../models/local-support.ts';
import { call, shell } from '../../support/agent.ts';
import { token } from '../../tools/setup.ts';
import { COMMAND, NODE, PROFILE, PROGRAM, Project, WINE_GAPS } from './rig.ts';
import { onHost, put, start, startWine, stopWine, wine } from './rig.ts';

const INSTALLER = process.env.PADDOCK_TEST_INSTALLER;
const CONFIG = String.raw`${PROFILE}\AppData\Roaming\paddock`;
const DATA = String.raw`${PROFILE}\AppData\Local\paddock`;
const SHORTCUT = String.raw`${PROFILE}\AppData\Roaming\Microsoft\Windows\Start Menu\Programs\Paddock cockpit.lnk`;
const LISTING = String.raw`HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\Paddock`;
const OFF = ['--sandbox', 'off'];
const PATIENTLY = { timeout: 120_000, interval: 200 };

const exists = (name) => fs.existsSync(onHost(name));
const read = (path) => call('read_file', { path });
const write = (path, content = 'x') => call('write_file', { path, content });
const edit = (path, old_text, new_text) => call('edit_file', { path, old_text, new_text });

function useSettings(settings) {
  put(`${CONFIG}\\config.json`, JSON.stringify(settings));
  onTestFinished(() => fs.rmSync(onHost(`${CONFIG}\\config.json`)));
}

beforeAll(async () => {
  await startWine();
  expect((await wine(INSTALLER, '/S')).code).toBe(0);
});
afterAll(stopWine);

test('the installer leaves a command, a shortcut, the trust list and an entry among the programs', async () => {
  const { version } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
  expect((await wine('cmd', '/c', COMMAND, '--version')).stdout).toContain(version);
  expect((await wine('cmd', '/c', COMMAND, 'no-such-command')).code).toBe(2);
  expect(fs.readFileSync(onHost(SHORTCUT)).includes(Buffer.from('paddock.js" web', 'utf16le'))).toBe(true);
  expect(fs.readFileSync(onHost(`${PROGRAM}\\release\\trust.json`))).toEqual(fs.readFileSync('release/trust.json'));
  expect((await wine('reg', 'query', LISTING)).stdout).toContain(version);
});

test('a turn uses every file tool, keeps a secret from the model, is stored, and can be undone', async () => {
  const secret = token();
  const files = { 'src\\Sum.js': 'a - b\r\n', 'old\\née.txt': 'old', 'gone.txt': 'gone', '.env': `KEY=${secret}\n` };
  const project = new Project('Café au lait', files);
  const turn = await project.turn([
    call('list_files', { glob: 'src/*.js' }),
    call('search', { pattern: 'a - b' }),
    read('.env'),
    edit('SRC\\sum.JS', 'a - b', 'a + b'),
    write('docs/new/notes.md', 'notes'),
    call('move_file', { from: 'old', to: 'moved' }),
    call('delete_file', { path: 'gone.txt' }),
  ]);
  expect(turn.codes, turn.outputs.join('\n')).toEqual(Array(7).fill('ok'));
  expect(turn.outputs.slice(0, 2)).toEqual(['src/Sum.js', 'src/Sum.js:1:a - b']);
  expect(turn.outputs[2]).toContain('[[secret:');
  expect(JSON.stringify(turn.requests)).not.toContain(secret);
  expect(project.list()).toEqual(['.env', 'docs', 'moved', 'src']);
  expect(project.read('src\\Sum.js')).toBe('a + b\r\n');

  expect(await project.paddock('undo')).toMatchObject({ code: 0 });
  expect(project.list()).toEqual(['.env', 'gone.txt', 'old', 'src']);
  for (const [name, content] of Object.entries(files)) expect(project.read(name)).toBe(content);
  expect(await project.paddock('redo')).toMatchObject({ code: 0 });
  expect(project.read('moved\\née.txt')).toBe('old');

  expect(JSON.parse((await project.paddock('chats', '--json')).stdout)).toHaveLength(1);
  expect(fs.readdirSync(onHost(`${CONFIG}\\keys`)).filter((name) => name.endsWith('.key'))).toHaveLength(1);
  expect(exists(`${DATA}\\paddock.db`)).toBe(true);
});

test('the store rotates its key, and goes through a backup', async () => {
  const project = new Project('store');
  const env = { PADDOCK_BACKUP_PASSPHRASE: 'a passphrase for one test' };
  const elsewhere = { ...env, XDG_CONFIG_HOME: 'C:\\Other\\config', XDG_DATA_HOME: 'C:\\Other\\data' };
  expect(await project.paddock('key', 'rotate')).toMatchObject({ code: 0 });
  expect(await project.start(['backup', 'saved'], env).ended).toMatchObject({ code: 0 });
  expect(await project.start(['restore', 'saved'], elsewhere).ended).toMatchObject({ code: 0 });
  expect(await project.start(['log', 'verify'], elsewhere).ended).toMatchObject({ code: 0 });
  expect(exists('C:\\Other\\data\\paddock\\paddock.db')).toBe(true);
});

test('no spelling of a path gets past the boundary', async () => {
  put('C:\\Work\\outside.txt', 'outside');
  useSettings({ rules: { deny: ['read(c:/work/paths/ruled/**)'] } });
  const project = new Project('paths', { '.paddockignore': 'private/\n', 'private\\a.txt': 'a', 'open.txt': 'open' });
  const cases = [
    [read('\\\\?\\c:\\WORK\\Paths\\OPEN.txt. '), 'ok'],
    [read('..\\outside.txt'), 'outside_workspace'],
    [read('\\\\?\\C:\\Work\\outside.txt'), 'outside_workspace'],
    [read('PRIVATE.\\A.TXT'), 'ignored_path'],
    [read('Ruled\\a.txt'), 'denied'],
    [write('Agents.MD. '), 'approval_required'],
    [write('open.txt:hidden'), 'invalid_input'],
    [write('nul.txt'), 'invalid_input'],
    [read('C:open.txt'), 'invalid_input'],
    [read('~\\appdata\\local\\PADDOCK\\paddock.db'), 'denied'],
    [write(`${PROGRAM.toUpperCase()}\\dist\\new.js`), 'denied'],
  ];
  const steps = cases.map(([step]) => step);
  const turn = await project.turn(steps, ['--allow-write', PROFILE]);
  expect(turn.codes).toEqual(cases.map(([, code]) => code));
  expect(project.list()).toEqual(['.paddockignore', 'open.txt', 'private']);
});

test('an edit waits for a file that is briefly locked, and reports one that stays so', async () => {
  const project = new Project('locked', { 'brief.txt': 'old', 'held.txt': 'old' });
  // 0x10000000 is libuv's flag for sharing with nobody. The brief lock goes a moment after the file `release` appears.
  const script = `
    const [brief] = ['brief.txt', 'held.txt'].map((name) => fs.openSync(name, 0x10000000));
    const timer = setInterval(() => {
      if (!fs.existsSync('../release')) return;
      clearInterval(timer);
      setTimeout(() => (fs.closeSync(brief), console.log('released')), 300);
    }, 10);
    setInterval(() => {}, 1000);
    console.log('locked');`;
  const holder = start(['wine', NODE, '-e', script], { cwd: onHost(project.folder) });
  onTestFinished(() => (holder.child.kill(), holder.ended));
  await vi.waitFor(() => expect(holder.output().stdout).toContain('locked'), PATIENTLY);
  const release = () => (put('C:\\Work\\release', ''), edit('brief.txt', 'old', 'new'));
  const turn = await project.turn([edit('held.txt', 'old', 'new'), release]);
  expect(turn.codes, turn.outputs.join('\n')).toEqual(['failed', 'ok']);
  expect(turn.outputs[0]).toContain('in use by another program');
  expect([project.read('held.txt'), project.read('brief.txt')]).toEqual(['old', 'new']);
});

test('a confined command is refused with both choices, and the model is told of its shell', async () => {
  const project = new Project('refused');
  const turn = await project.turn([shell('echo x> made.txt')]);
  expect(turn.codes).toEqual(['sandbox_unavailable']);
  expect(JSON.stringify(turn.requests[0].tools)).toContain('cmd.exe');
  const { code, stderr } = await project.paddock('exec', '--', 'cmd', '/c', 'echo x> made.txt');
  expect(code).toBe(125);
  expect(stderr).toMatch(/WSL2.*--sandbox off/);
  expect(project.list()).toEqual([]);
});

test('with the sandbox off, commands ask unless a rule allows their plain words', async () => {
  useSettings({ rules: { allow: ['run_command(echo *)'], deny: ['run_command(del *)'] } });
  const project = new Project('rules');
  const commands = ['echo plain words', 'dir', 'echo a & mkdir made', 'echo %PATH%', 'echo a& DEL x'];
  const turn = await project.turn(
    commands.map((command) => shell(command)),
    OFF,
  );
  expect(turn.codes).toEqual(['ok', 'approval_required', 'approval_required', 'approval_required', 'denied']);
  expect(turn.outputs[0]).toContain('plain words');
  expect(project.list()).toEqual([]);
});

test('a command runs in cmd.exe with a bounded environment, ends on time, and can be undone', async () => {
  const project = new Project('commands', { 'kept.txt': 'kept' });
  const steps = [
    shell('set'),
    shell('echo out & echo err 1>&2 & exit 7'),
    shell('del kept.txt && echo "a b"> made.txt'),
    shell('echo one\necho two'),
    shell(`${NODE} -e "setTimeout(() => {}, 600000)"`, { timeout_seconds: 1 }),
  ];
  const env = { UNLISTED: 'unlisted-value', Granted: 'granted-value' };
  const turn = await project.turn(steps, [...OFF, '--mode', 'bypass', '--allow-env', 'granted'], env);
  expect(turn.codes).toEqual(['ok', 'ok', 'ok', 'invalid_input', 'timeout']);
  expect(turn.outputs[0]).toMatch(/SYSTEMROOT=C:/i);
  expect(turn.outputs[0]).toContain('granted-value');
  expect(turn.outputs[0]).not.toContain('unlisted-value');
  for (const part of [/^out/m, /^err/m, /exit code 7/i]) expect(turn.outputs[1]).toMatch(part);
  expect(project.read('made.txt')).toBe('"a b"\r\n');
  expect(await project.paddock('undo')).toMatchObject({ code: 0 });
  expect(project.list()).toEqual(['kept.txt']);
});

test('the agent uses an MCP server that a batch file starts: Paddock itself', async () => {
  const served = new Project('served & spaced', { 'note.txt': 'from the server' });
  const server = { command: COMMAND, args: ['serve', '--allow-local-access', '-C', served.folder], env: WINE_GAPS };
  useSettings({ mcpServers: { other: server }, rules: { allow: ['mcp(other/*)'] } });
  const useServer = ({ tools }) => {
    const { name } = tools.map((tool) => tool.function).find((tool) => /other.*read_file/.test(tool.name)) ?? {};
    return call(name ?? 'missing', { path: 'note.txt' });
  };
  const turn = await new Project('client').turn([useServer], OFF);
  expect(turn.outputs[0], JSON.stringify(turn.notices)).toContain('from the server');
});

test('the cockpit serves its page and its API, and the installer leaves it alone while it runs', async () => {
  const web = new Project('web').start(['web', '--json', '--no-open', '--port', '0']);
  onTestFinished(() => (web.child.kill(), web.ended));
  const { url, token: bearer } = await vi.waitFor(() => JSON.parse(web.output().stdout), PATIENTLY);
  expect((await wine(INSTALLER, '/S')).code).toBe(2);
  expect(await (await fetch(url)).text()).toContain('<title>');
  const chats = new URL('/api/chats', url);
  expect((await fetch(chats)).status).toBe(401);
  const listed = await fetch(chats, { headers: { authorization: `Bearer ${bearer}` } });
  expect((await listed.json()).length).toBeGreaterThan(0);
});

test('a local model is served by an engine on a loopback port', async () => {
  put('C:\\Engine\\engine.cjs', fs.readFileSync(new URL('engine.cjs', import.meta.url)));
  put('C:\\Engine\\llama-server.cmd', `@${NODE} -r C:\\wine-gaps.cjs C:\\Engine\\engine.cjs %*\r\n`);
  writeModel({ outside: onHost('C:\\Engine') });
  useSettings({ llamaServer: 'C:\\Engine\\llama-server.cmd' });
  const flags = ['--provider', 'local', '--model', 'C:\\Engine\\tiny.gguf', ...OFF];
  const result = await new Project('local').paddock('run', ...flags, 'Go.');
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('GGUF') });
});

test('installing again replaces the program, and uninstalling keeps the data', async () => {
  // Wine's taskkill ends no tree, so earlier tests have left programs running.
  await start(['wineserver', '--kill']).ended;
  await start(['wineserver', '--wait']).ended;
  put(`${PROGRAM}\\dist\\of-an-older-version.js`, '');
  expect((await wine(INSTALLER, '/S')).code).toBe(0);
  expect(exists(`${PROGRAM}\\dist\\of-an-older-version.js`)).toBe(false);
  const stored = () => [CONFIG, DATA].map((folder) => fs.readdirSync(onHost(folder), { recursive: true }));
  const before = stored();

  await wine(`${PROGRAM}\\uninstall.exe`, '/S');
  // The uninstaller goes on in a copy of itself.
  await start(['wineserver', '--wait']).ended;
  expect([PROGRAM, COMMAND, SHORTCUT].filter(exists)).toEqual([]);
  expect((await wine('reg', 'query', LISTING)).code).toBe(1);
  expect(stored()).toEqual(before);
  expect(before[1]).toContain('paddock.db');
});
