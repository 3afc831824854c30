// A confined command has the result that it would have outside, or a label that names the grant.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { isSameSite } from '../../../src/security/network/registries.ts';
import { MKTEMP } from '../../../src/security/sandbox/macos/mktemp.ts';
import { takeCaches } from '../../../src/security/sandbox/package-caches.ts';
import { openChat, runTurn, shell } from '../../support/agent.ts';
import { serve } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { TIERS, toolsOn } from '../../security/sandbox/support.ts';

describe.each(TIERS)('in the %s tier', (sandbox) => {
  const flags = ['--sandbox', sandbox];

  test("the user's git settings apply as git resolves them, without their credentials", async () => {
    const scratch = new Scratch({
      '../home/ignored': '*.mine\n',
      '../home/work.inc': '[user]\nemail = work@example.invalid',
    });
    scratch.commitAll();
    scratch.write('../home/hooks/commit-msg', '#!/bin/sh\necho hooked > $1', 0o755);
    const more = `[core]\nexcludesFile = ${scratch.home}/ignored\nhooksPath = ~/hooks\n[includeIf "gitdir:${scratch.workspace}/"]\npath = work.inc
      [http]\nextraHeader = UNSEEN\n[url "https://UNSEEN@code.invalid/"]\ninsteadOf = x\n[github]\ntoken = UNSEEN`;
    fs.appendFileSync(`${scratch.home}/.gitconfig`, more);
    const { outputs } = await runTurn(scratch, [shell('touch a a.mine; git add -A; git commit -qm x; git config -l')], {
      flags,
    });
    expect(scratch.shell('git show --format="%s %ae" --name-only')).toBe('hooked work@example.invalid\n\na\n');
    expect(outputs[0]).not.toMatch(/UNSEEN|secret:/);
  });

  test("a repository's own settings open no other file", async () => {
    const scratch = new Scratch({ '../outside/keys/id': 'UNSEEN' });
    scratch.commitAll();
    scratch.shell(
      `git config core.hooksPath ${scratch.outside}/keys; git config core.excludesFile ${scratch.outside}/keys/id`,
    );
    expect((await runTurn(scratch, [shell(`cat ${scratch.outside}/keys/id`)], { flags })).outputs[0]).not.toContain(
      'UNSEEN',
    );
  });

  test.each([
    'echo x > ~/report.md',
    'mkdir -p ~/.local/bin; touch ~/.local/bin/tool',
    'git config --global user.name Other',
    'git worktree add -q ../feature',
  ])('`%s` is labelled', async (script) => {
    const scratch = new Scratch();
    scratch.commitAll();
    const { run } = await toolsOn(scratch, { sandbox });
    expect((await run('mkdir -p ~/.cache/x; mktemp -d > /dev/null')).text).toBe('[exit code 0]');
    expect((await run(script)).text).toMatch(/\[sandbox\].*permissions\.(write|read)/);
    expect((await run('true')).text).toBe('[exit code 0]');
  });

  test('a link in the home folder shows no names from outside', async () => {
    const scratch = new Scratch({ '../outside/UNSEEN': '' });
    const { run } = await toolsOn(scratch, { sandbox });
    expect((await run(`mkdir -p ~/.local; ln -s ${scratch.outside} ~/.local/bin`)).text).toBe('[exit code 0]');
  });

  test("a download is there for the project's next chat, and not for another project or in the user's cache", async () => {
    const scratch = new Scratch({ '../home/.cache/pip/own': '' });
    await runTurn(
      scratch,
      [shell('mkdir -p ~/.cache/pip ~/go/pkg/mod; echo KEPT | tee ~/.cache/pip/a ~/go/pkg/mod/a')],
      { flags },
    );
    const look = [shell('cat ~/.cache/pip/a ~/go/pkg/mod/a')];
    expect((await runTurn(scratch, look, { flags })).outputs[0]).toContain('KEPT\nKEPT');
    expect((await runTurn(scratch, look, { flags: [...flags, '-C', scratch.outside] })).outputs[0]).not.toContain(
      'KEPT',
    );
    expect([fs.readdirSync(`${scratch.home}/.cache/pip`), scratch.exists('../home/go')]).toEqual([['own'], false]);
  });

  test('a search path passes, and its folders can be read', async () => {
    const scratch = new Scratch({ '../outside/lib/greet.py': 'print("hello")' });
    const env = { PYTHONPATH: `${scratch.outside}/lib:${scratch.home}`, MAVEN_OPTS: '-Dpassword=UNSEEN' };
    scratch.write('../home/private', 'UNSEEN');
    const [output] = (
      await runTurn(scratch, [shell(`python3 -m greet; env; cat ${scratch.home}/private`)], { flags, env })
    ).outputs;
    expect([output.startsWith('hello'), output.includes('UNSEEN')]).toEqual([true, false]);
  });
});

test('in the basic tier a datagram socket can be made, and sends nothing', async () => {
  const { run } = await toolsOn(new Scratch(), { sandbox: 'basic' });
  const script = `import socket; s = socket.socket(type=socket.SOCK_DGRAM); s.bind(("", 0)); print("bound"); s.sendto(b"x", ("127.0.0.1", s.getsockname()[1]))`;
  expect((await run(`python3 -c '${script}'`)).text).toMatch(/^bound[^]*Broken pipe/);
});

test("a command's time does not run out while the user thinks about its host", async () => {
  const { url } = await serve((_, response) => response.end('served'));
  const chat = await openChat(new Scratch(), [shell(`curl -s --noproxy '' ${url}`, { timeout_seconds: 2 })]);
  const { outputs } = await chat.turn({ answer: () => sleep(2500, { choice: 'once' }) });
  expect(outputs).toEqual(['served\n[exit code 0]']);
});

test('caches past their limit go, the least recently used first, but not while a chat has them', () => {
  const scratch = new Scratch();
  const fill = (workspace) => {
    const caches = takeCaches({ scope: { ...scratch.scope(), workspace } }, 1.5e6);
    scratch.write(`${caches.folderOf('.cache/pip')}/big`, Buffer.alloc(1e6, 1));
    return caches;
  };
  scratch.write(`${scratch.folders.data}/packages/measured`, '');
  const [held, old, fresh] = ['/held', '/old', '/fresh'].map(fill);
  scratch.shell(`touch -d yesterday ${old.work}/.. ${held.work}/..`);
  old.release();
  scratch.shell(`touch -d yesterday ${scratch.folders.data}/packages/measured`);
  fresh.release();
  expect([held, old, fresh].map(({ work }) => scratch.exists(work))).toEqual([true, false, true]);
  held.release();
});

test.each([
  ['index.packages.example', 'static.packages.example', true],
  ['one.co.uk', 'other.co.uk', false],
  ['index.packages.example', 'index.other.example', false],
  ['a.b.packages.example', 'c.b.packages.example', false],
])('%s and %s are one site: %s', (one, other, expected) => expect(isSameSite(one, other)).toBe(expected));

test.each(['', '-d', '-t name', '-dt name', '-d -t name'])(
  'the mktemp for macOS makes `mktemp %s` in $TMPDIR',
  (options) => {
    const scratch = new Scratch({ mktemp: MKTEMP });
    const made = scratch.shell(`TMPDIR=${scratch.outside} sh mktemp ${options}`).trim();
    expect(made).toMatch(`${scratch.outside}/${options.includes('name') ? 'name' : 'tmp'}.`);
    expect(fs.statSync(made).isDirectory()).toBe(options.includes('d'));
  },
);
