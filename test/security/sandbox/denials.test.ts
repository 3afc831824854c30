import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Scratch } from '../../support/scratch.ts';
import { APPROVING, TIERS, toolsOn } from './support.ts';

describe.each(TIERS)('in the %s tier', (sandbox) => {
  test('a denied path is labelled, and one approval opens it for one command', async () => {
    const scratch = new Scratch({ '../outside/file': 'content\n' });
    const { run } = await toolsOn(scratch, { sandbox });
    const file = `${scratch.outside}/file`;
    const permissions = { read: [file] };
    expect((await run(`cat ${file}`)).text).toMatch(`[sandbox] ${file} is outside the sandbox`);
    expect((await run(`cat ${file}`, { permissions })).code).toBe('approval_required');
    const { text } = await run(`cat ${file}; echo x >> ${file}`, { permissions }, APPROVING);
    expect(text).toMatch(/^content\n.*at most readable.*permissions.write/s);
    await run(`echo more >> ${file}`, { permissions: { write: [scratch.outside] } }, APPROVING);
    expect(scratch.read(file)).toBe('content\nmore\n');
    expect((await run(`cat ${file}`)).data.exit_code).toBe(1);
  });

  test("an ordinary error is not called the sandbox's", async () => {
    const { run } = await toolsOn(new Scratch({ plain: '' }), { sandbox });
    expect((await run('cat missing /usr/missing; ./plain')).text).not.toMatch('[sandbox]');
  });

  test('a nested sandbox, a way out that avoids the proxy and a signed commit are labelled', async () => {
    const { run } = await toolsOn(new Scratch(), { sandbox });
    expect((await run('unshare --user true')).text).toMatch('[sandbox] A command cannot make a sandbox of its own');
    expect((await run('echo "ssh: connect to host: Network is unreachable"')).text).toMatch('permissions.hosts');
    const sign = 'git init -q; git -c user.name=a -c user.email=a@a.invalid commit -S --allow-empty -m a';
    expect((await run(sign)).text).toMatch('signing keys are out of reach');
  });

  test('an unconfined command needs approval, and then reaches everything', async () => {
    const scratch = new Scratch();
    const { run } = await toolsOn(scratch, { sandbox });
    const input = [`touch ${scratch.outside}/new`, { permissions: { unconfined: true } }] as const;
    expect([(await run(...input)).code, scratch.exists('../outside/new')]).toEqual(['approval_required', false]);
    expect([(await run(...input, APPROVING)).code, scratch.exists('../outside/new')]).toEqual(['ok', true]);
  });

  test('in plan mode the workspace and the write grants are read-only', async () => {
    const scratch = new Scratch({ file: 'content\n' });
    const { run } = await toolsOn(scratch, { sandbox, mode: 'plan', allowWrite: [scratch.outside] });
    expect((await run('cat file; touch new')).text).toMatch(/^content\n.*\[sandbox\] The workspace is read-only/s);
    await run(`touch ${scratch.outside}/new; chmod 700 file`);
    expect([scratch.exists('new'), scratch.exists('../outside/new')]).toEqual([false, false]);
    expect(fs.statSync(scratch.path('file')).mode & 0o100).toBe(0);
  });

  test('approval for a folder above the workspace does not open its protected files', async () => {
    const scratch = new Scratch({ 'project/AGENTS.md': 'kept\n' });
    const parent = scratch.workspace;
    scratch.workspace = scratch.path('project');
    const { run } = await toolsOn(scratch, { sandbox });
    await run('touch ../new; echo x > .envrc; echo x >> AGENTS.md', { permissions: { write: [parent] } }, APPROVING);
    expect([scratch.exists('../new'), scratch.exists('.envrc'), scratch.read('AGENTS.md')]).toEqual([
      true,
      false,
      'kept\n',
    ]);
  });

  test('git commits in a repository and in its linked worktree, and their hooks stay out of reach', async () => {
    const scratch = new Scratch({ file: 'a\n' });
    scratch.commitAll();
    scratch.shell('git worktree add -q ../linked');
    const hook = scratch.path('.git/hooks/pre-push');
    for (const folder of ['.', '../linked']) {
      scratch.workspace = scratch.path(folder);
      const { run } = await toolsOn(scratch, { sandbox });
      expect((await run('echo b >> file && git add file && git commit -qm b')).text).toBe('[exit code 0]');
      expect((await run(`touch ${hook}`)).text).toMatch('[sandbox]');
      expect(scratch.exists(hook)).toBe(false);
    }
  });

  test("a repository's own programs run only inside the sandbox, and no command leaves a stray file", async () => {
    const scratch = new Scratch({ file: 'a\n', '.gitattributes': '* filter=mark\n' });
    scratch.commitAll();
    const mark = `touch ${scratch.outside}/mark 2> /dev/null`;
    scratch.shell(
      `git config core.fsmonitor '${mark}; false'; git config filter.mark.clean '${mark}; cat'; touch file`,
    );
    const { run } = await toolsOn(scratch, { sandbox });
    expect((await run('git status --porcelain')).text).toBe('[exit code 0]');
    expect((await run('sleep 600', { timeout_seconds: 0.1 })).code).toBe('timeout');
    expect((await run('git status --porcelain --ignored')).text).toBe('[exit code 0]');
    expect(scratch.exists('../outside/mark')).toBe(false);
    scratch.shell('git status');
    expect(scratch.exists('../outside/mark')).toBe(true);
  });
});

test('the full tier labels ignored files, protected files, links to them and work that git left half done', async () => {
  const scratch = new Scratch({ '.paddockignore': 'private/\n', 'private/plan': 'x', 'AGENTS.md': 'one\n' });
  scratch.shell('ln -s AGENTS.md notes; echo private/ > .gitignore');
  scratch.commitAll();
  scratch.shell('git checkout -qb side; echo two > AGENTS.md; git commit -qam two; git checkout -q main');
  const { run } = await toolsOn(scratch, { sandbox: 'full' });
  // In a script, so that the gate cannot foresee it.
  const labelOf = async (script) => (
    scratch.write('script', script),
    (await run('bash script')).text.split('[sandbox] ')[1]
  );
  expect(await labelOf('cat private/plan')).toMatch('private/plan is kept from you by .paddockignore');
  expect(await labelOf('echo x >> AGENTS.md')).toMatch('permissions.write: ["AGENTS.md"]');
  expect(await labelOf('echo x >> notes')).toMatch('a protected file, or a link to one');
  expect(await labelOf('git remote add origin ../other')).toMatch('permissions.write: [".git/config"]');
  expect(await labelOf('git checkout side')).toMatch('`git checkout HEAD -- AGENTS.md`');
  const approved = { permissions: { write: ['AGENTS.md'] } };
  expect((await run('git checkout HEAD -- AGENTS.md', approved, APPROVING)).text).toBe('[exit code 0]');
  expect(scratch.read('AGENTS.md')).toBe('two\n');
});

test.each(TIERS)("in the %s tier, a server of the user's is labelled, and one approval reaches it", async (sandbox) => {
  const server = net.createServer((client) => client.end('hello\n'));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const { run } = await toolsOn(new Scratch(), { sandbox });
  const command = `cat < /dev/tcp/127.0.0.1/${port}`;
  expect((await run(command)).text).toMatch(/\[sandbox\] .*permissions.hosts/);
  expect((await run(command, { permissions: { hosts: [`localhost:${port}`] } }, APPROVING)).text).toMatch(/^hello/);
});
