import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Holder } from '../../../src/security/sandbox/linux/holder.ts';
import { Scratch } from '../../support/scratch.ts';
import { GUARDIAN } from './fuzz.ts';
import { STUBBORN, TIERS, eventually, sandboxOn, stubbornIsAlive, toolsOn } from './support.ts';

const inBackground = (script) => ({
  argv: ['bash', '-c', script],
  output: 'merged',
  workspaceAccess: 'write',
  input: true,
});

async function machineServer() {
  const server = http.createServer((_, response) => response.end('from-the-machine')).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `127.0.0.1:${server.address().port}`;
}

describe.each(TIERS)('the %s tier', (tier) => {
  test("shares servers and temporary files among one chat's commands, and with no other chat", async () => {
    const scratch = new Scratch();
    const [one, other] = [await sandboxOn(scratch, { tier }), await sandboxOn(scratch, { tier })];
    const serve = 'echo x > $TMPDIR/note; cd $TMPDIR; python3 -um http.server -b 127.0.0.1 0';
    const server = await one.sandbox.spawn(inBackground(serve));
    let said = '';
    server.stdout.on('data', (piece) => (said += piece));
    const port = Number(await eventually(() => /port (\d+) /.exec(said)[1]));
    const script = `curl -s 127.0.0.1:${port}/note; cat $TMPDIR/note 2>&-`;
    expect([(await one.run(script)).output, (await other.run(script)).output]).toEqual(['x\nx\n', '']);
  });

  test('reaches a granted loopback port, for as long as it is granted', async () => {
    const [granted, other] = [await machineServer(), await machineServer()];
    const { run } = await sandboxOn(new Scratch(), { tier, grants: { hosts: [granted] } });
    expect((await run(`curl -s ${granted} ${other}`)).output).toBe('from-the-machine');
    const { output, remarks } = await run(`curl -s --noproxy '' ${other}`);
    expect([output.includes('from-the-machine'), remarks]).toEqual([false, ['Not granted.']]);
  });

  test("gives commands the user's settings without credentials, and a bounded environment", async () => {
    const scratch = new Scratch({ '../home/.npmrc': 'fund=false\n//packages.invalid/:_authToken=hidden\n' });
    Object.assign(scratch.env, { UNKNOWN: 'hidden', GRANTED: 'shown', GOPROXY: 'https://me:hidden@packages.invalid' });
    const { run } = await sandboxOn(scratch, { tier, grants: { env: ['GRANTED'] } });
    const { output } = await run('cat ~/.npmrc; env');
    expect(output).toMatch(/^fund=false\n.*GRANTED=shown/s);
    expect(output).toMatch(/^npm_config_update_notifier=false$/m);
    expect(output).not.toMatch('hidden');
  });

  test('gives a command no capability, and no way to type into a terminal', async () => {
    const { run } = await sandboxOn(new Scratch(), { tier });
    expect((await run('grep -E "^(CapEff|CapPrm|NoNewPrivs)" /proc/self/status | cut -f 2')).output).toMatch(
      /^0+\n0+\n1\n$/,
    );
    const typing =
      "import fcntl, os, pty, termios\npid, terminal = pty.fork()\nif not pid: fcntl.ioctl(0, termios.TIOCSTI, b'x')\nos.wait(); print(os.read(terminal, 999))";
    expect((await run(`python3 -IS -c "${typing}"`)).output).toMatch('Operation not permitted');
  });

  test('passes no descriptor but the three streams', async () => {
    const { run } = await sandboxOn(new Scratch(), { tier });
    expect((await run('ls /proc/$$/fd; true')).output).toBe('0\n1\n2\n');
  });

  test("gives a helper one of Paddock's own files, and nothing beside it", async () => {
    const scratch = new Scratch();
    const [model, database] = ['model', 'database'].map((name) => path.join(scratch.folders.data, name));
    for (const file of [model, database]) scratch.write(file, `${path.basename(file)}\n`);
    const { run } = await sandboxOn(scratch, { tier });
    const script = `exec 2>&-; echo x >> ${model}; cat ${model} ${database}; ls /sys/class > /dev/null && echo sys`;
    expect((await run(script, { allowance: { ownFiles: [model], gpu: true } })).output).toBe('model\nsys\n');
    expect((await run(script)).output).toBe('');
  });

  test('keeps the streams of commands that start together apart', async () => {
    const { sandbox } = await sandboxOn(new Scratch(), { tier });
    const echo = async (word) => {
      const request = { ...inBackground('cat; echo -n $WORD >&2'), output: 'separate', env: { WORD: word } };
      const { stdin, stdout, stderr } = await sandbox.spawn(request);
      stdin.end(word);
      return Promise.all([text(stdout), text(stderr)]);
    };
    const words = Array.from({ length: 20 }, (_, index) => `word-${index}`);
    expect(await Promise.all(words.map(echo))).toEqual(words.map((word) => [word, word]));
  });

  test('ends every command and removes its scratch folder when it is closed', async () => {
    const scratch = new Scratch();
    const { sandbox, run } = await sandboxOn(scratch, { tier });
    await sandbox.spawn(inBackground(`${STUBBORN}; wait`));
    await eventually(() => expect(stubbornIsAlive(scratch)).toBe(true));
    const { output } = await run('mkdir -p ~/a/b; chmod 0 ~/a; echo $HOME; cat /proc/self/mountinfo');
    const [folder] = /paddock-sandbox-\w+/.exec(output);
    expect(fs.existsSync(`/tmp/${folder}`)).toBe(true);
    await sandbox.close();
    expect([stubbornIsAlive(scratch), fs.existsSync(`/tmp/${folder}`)]).toEqual([false, false]);
    await expect(run('true')).rejects.toMatchObject({ code: 'sandbox_unavailable' });
  });
});

describe('the full tier', () => {
  test("hides Paddock's own files inside the workspace, and keeps its installation read-only", async () => {
    const scratch = new Scratch({ '../home/.config/paddock/keys/key': 'hidden' });
    scratch.workspace = scratch.home;
    const { installation } = scratch.folders;
    const { run } = await sandboxOn(scratch, { tier: 'full', grants: { write: [installation] } });
    const script = `exec 2>&-; cat .config/paddock/keys/key; mv .config moved; touch new .local/share/paddock/new
      test -e ${installation}/package.json && ! test -w ${installation}/package.json && echo read-only`;
    expect((await run(script)).output).toBe('read-only\n');
    expect(['new', 'moved', '.local/share/paddock/new'].map((name) => scratch.exists(name))).toEqual([
      true,
      false,
      false,
    ]);
  });

  test("shows the user's package cache in its place, and keeps what commands write there apart", async () => {
    const scratch = new Scratch({ '../home/.npm/_cacache/entry': 'old\n' });
    const { run } = await sandboxOn(scratch, { tier: 'full' });
    await run('echo new >> ~/.npm/_cacache/entry');
    expect((await run('cat ~/.npm/_cacache/entry')).output).toBe('old\nnew\n');
    expect(scratch.read('../home/.npm/_cacache/entry')).toBe('old\n');
  });

  test("locks a file again once the user has saved it, and keeps the user's version", async () => {
    const scratch = new Scratch({ 'AGENTS.md': 'old\n' });
    const { sandbox } = await sandboxOn(scratch, { tier: 'full' });
    const script = 'read; until grep -q "AGENTS.md ro" /proc/self/mountinfo; do sleep 0.02; done; echo x >> AGENTS.md';
    const command = await sandbox.spawn(inBackground(script));
    scratch.shell('echo saved > draft; mv draft AGENTS.md');
    command.stdin.end('\n');
    expect(await text(command.stdout)).toMatch('Read-only file system');
    expect((await command.ended).remarks).toContainEqual(
      expect.stringContaining('AGENTS.md was replaced from outside'),
    );
    expect(scratch.read('AGENTS.md')).toBe('saved\n');
  });
});

describe('the basic tier', () => {
  test("refuses a workspace or a grant that holds Paddock's own files", async () => {
    const scratch = new Scratch();
    const granted = await sandboxOn(scratch, { tier: 'basic', grants: { read: [scratch.home] } });
    scratch.workspace = scratch.home;
    const atHome = await sandboxOn(scratch, { tier: 'basic' });
    for (const { run } of [granted, atHome]) {
      await expect(run('true')).rejects.toMatchObject({
        code: 'sandbox_unavailable',
        message: expect.stringContaining('cannot hide'),
      });
    }
  });

  test('asks before each command while it cannot hide an ignored path or guard the installation', async () => {
    const scratch = new Scratch({ '.paddockignore': 'private\n' });
    const { run } = await toolsOn(scratch, { sandbox: 'basic' });
    expect((await run('touch private')).code).toBe('ok');
    expect((await run('cat private')).text).toMatch(/^approval_required: .*cannot hide the paths in .paddockignore/);
    const other = new Scratch();
    const grants = { write: [path.dirname(other.folders.installation)] };
    expect((await sandboxOn(other, { tier: 'basic', grants })).sandbox.exposure()).toMatch('own installation');
  });

  test('says where temporary files go, and keeps its own out of a granted temporary folder', async () => {
    const scratch = new Scratch();
    const { run } = await sandboxOn(scratch, { tier: 'basic' });
    expect((await run(`touch ${scratch.root}-new`)).labels).toEqual([expect.stringContaining('$TMPDIR')]);
    const holder = new Holder(GUARDIAN, 'basic', [fs.realpathSync(os.tmpdir())]);
    onTestFinished(() => holder.close());
    expect(path.dirname(holder.scratch)).toBe('/var/tmp');
  });

  test('ends the command when its supervisor is killed', async () => {
    const scratch = new Scratch();
    const { sandbox } = await sandboxOn(scratch, { tier: 'basic' });
    const command = await sandbox.spawn(inBackground(`${STUBBORN}; echo $PPID; wait`));
    const [supervisor] = await once(command.stdout, 'data');
    process.kill(Number(supervisor), 'SIGKILL');
    expect([(await command.ended).signal, stubbornIsAlive(scratch)]).toEqual(['SIGKILL', false]);
  });

  test('restores a protected file, and says so', async () => {
    const scratch = new Scratch({ 'AGENTS.md': 'kept\n' });
    const { run } = await sandboxOn(scratch, { tier: 'basic' });
    expect((await run('echo x >> AGENTS.md')).remarks).toContainEqual(expect.stringContaining('AGENTS.md'));
    expect(scratch.read('AGENTS.md')).toBe('kept\n');
  });

  test('ties every TCP socket to the loopback device for good', async () => {
    const { run } = await sandboxOn(new Scratch(), { tier: 'basic' });
    const device = 's.SOL_SOCKET, s.SO_BINDTODEVICE';
    const program = `import socket as s; c = s.socket(); print(c.getsockopt(${device}, 16)); c.setsockopt(${device}, b'')`;
    expect((await run(`python3 -IuS -c "${program}"`)).output).toMatch(/^b'lo.*Operation not permitted/s);
  });

  test("labels a refused connection to the machine's own server", async () => {
    const address = await machineServer();
    const { run } = await sandboxOn(new Scratch(), { tier: 'basic' });
    expect((await run(`curl -s ${address}`)).remarks).toEqual([expect.stringContaining(`${address} was refused`)]);
  });
});

test("the launcher serves Paddock's own process, and no other", async () => {
  const holder = new Holder(GUARDIAN, 'basic', []);
  onTestFinished(() => holder.close());
  await holder.ready;
  const request = '\x03\x02\0\0\0\x07\0\0\0off\0--\0';
  const own = net.connect(holder.launcher);
  own.write(request);
  expect(await text(own)).toBe('started\nexit 0\n');
  const client = `const s = require('net').connect(process.argv[1]).on('error', () => {});
    s.write(${JSON.stringify(request)}); s.pipe(process.stdout)`;
  const stranger = spawnSync(process.execPath, ['-e', client, holder.launcher], { encoding: 'utf8' });
  expect([stranger.status, stranger.stdout]).toEqual([0, '']);
});
