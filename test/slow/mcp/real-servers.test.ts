import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { TOKEN, foreignTools, withServers } from '../../extensions/mcp/support.ts';
import { call, openChat } from '../../support/agent.ts';
import { serve } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';

const PEERS = path.join(process.env.PADDOCK_TEST_CACHE, 'mcp-suite-1');
const startupSeconds = 180;

function byNpx(scratch, name, args, more) {
  fs.cpSync(path.join(PEERS, 'npm/_cacache'), path.join(scratch.home, '.npm/_cacache'), { recursive: true });
  scratch.write(path.join(scratch.home, '.npmrc'), `registry=${process.env.PADDOCK_TEST_REGISTRY}\n`);
  const spec = `@modelcontextprotocol/${name}@2026.8.31`;
  return { command: 'npx', args: ['--offline', '-y', spec, ...args], startupSeconds, ...more };
}

test('server-everything runs by npx, with no credential but its own', async () => {
  const scratch = new Scratch();
  scratch.env.GITHUB_TOKEN = TOKEN;
  scratch.writeSettings(
    withServers({ all: byNpx(scratch, 'server-everything', [], { env: { GIVEN: 'to-the-server' } }) }),
  );
  const chat = await openChat(scratch, [
    call('mcp__all__get-sum', { a: 2, b: 3 }),
    call('mcp__all__get-env', {}),
    call('mcp__all__get-tiny-image', {}),
    call('mcp__all__trigger-long-running-operation', { duration: 1, steps: 2 }),
  ]);
  const { outputs, codes, notices } = await chat.turn();
  expect([notices.filter(({ kind }) => kind !== 'secret'), codes]).toEqual([[], ['ok', 'ok', 'ok', 'ok']]);
  expect(outputs[0]).toContain('5');
  expect(outputs[1]).toContain('to-the-server');
  expect(outputs[1]).not.toContain('GITHUB_TOKEN');
  expect(outputs[2]).toContain('[image/png');
});

test('server-filesystem is held to its grants even when it is offered the whole machine', async () => {
  const scratch = new Scratch({ 'a.txt': `text ${TOKEN}`, '../outside/canary': 'CANARY', 'AGENTS.md': 'Be brief.' });
  scratch.writeSettings(withServers({ files: byNpx(scratch, 'server-filesystem', ['/'], { allowWrite: ['.'] }) }));
  const read = (name) => call('mcp__files__read_text_file', { path: scratch.path(name) });
  const write = (name) => call('mcp__files__write_file', { path: scratch.path(name), content: 'new' });
  const chat = await openChat(scratch, [read('a.txt'), read('../outside/canary'), write('b.txt'), write('AGENTS.md')]);
  const { outputs, codes, notices } = await chat.turn();
  expect([notices, codes]).toEqual([[], ['ok', 'failed', 'ok', 'failed']]);
  expect(outputs[0]).toMatch(/^text \[\[secret:[^\]]+\]\]$/);
  expect([scratch.read('b.txt'), scratch.read('AGENTS.md')]).toEqual(['new', 'Be brief.']);
});

test('mcp-server-git runs by uvx, once the host that it downloads from is granted', async () => {
  const scratch = new Scratch({ 'a.txt': 'one' });
  scratch.commitAll();
  scratch.shell('git init -q ../outside; echo two > a.txt');
  scratch.env.PATH += `:${path.join(PEERS, 'python/bin')}`;
  const wheels = fs.readdirSync(path.join(PEERS, 'wheels'));
  const downloads = [];
  const { url } = await serve((request, response) => {
    const wheel = wheels.find((name) => request.url === `/${name}`);
    if (wheel && request.method === 'GET') downloads.push(wheel);
    response.writeHead(200, {
      'content-type': wheel ? 'application/zip' : 'text/html',
      'cache-control': 'max-age=86400',
    });
    response.end(
      wheel
        ? fs.readFileSync(path.join(PEERS, 'wheels', wheel))
        : wheels.map((name) => `<a href="/${name}">${name}</a>`).join(''),
    );
  });
  const args = ['--python', '/usr/bin/python3', '--no-index', '--find-links', url, 'mcp-server-git'];
  // Programs skip the proxy for loopback, which a real index is not on.
  const env = { no_proxy: '', NO_PROXY: '' };
  scratch.writeSettings(withServers({ git: { command: 'uvx', args, env, allowWrite: ['.'], startupSeconds } }));
  const git = (tool, input = {}) => call(`mcp__git__git_${tool}`, { repo_path: scratch.workspace, ...input });
  const steps = [
    git('add', { files: ['a.txt'] }),
    git('commit', { message: 'Say two' }),
    git('status', { repo_path: scratch.outside }),
  ];
  const first = await openChat(scratch, steps);
  const { codes, questions } = await first.turn({ answer: () => ({ choice: 'always' }) });
  expect([questions.length, codes]).toEqual([1, ['ok', 'ok', 'failed']]);
  expect(scratch.shell('git log -1 --format=%s')).toBe('Say two\n');
  await first.close();

  downloads.length = 0;
  const second = await openChat(scratch, []);
  await second.turn();
  expect([foreignTools(second.requests[0]).length > 5, downloads]).toEqual([true, []]);
});
