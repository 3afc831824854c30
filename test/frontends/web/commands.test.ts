import net from 'node:net';
import { expect, test } from 'vitest';
import { serve, startModelServer } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { Client, PASSWORD, eventually } from './support.ts';

test('web prints its token on standard output alone, obeys accounts made meanwhile, and stops cleanly', async () => {
  const scratch = new Scratch();
  const model = await startModelServer([() => new Promise(() => {})]);
  const web = scratch.start(['web', '--port', '0', '--no-open', '--json', ...model.flags]);
  await eventually(() => web.output.stdout.includes('\n'));
  const { url, token } = JSON.parse(web.output.stdout);
  const { origin, port } = new URL(url);
  // This port would be taken if the cockpit listened on every address.
  const neighbour = net.createServer();
  await new Promise((resolve, reject) => neighbour.on('error', reject).listen(Number(port), '127.0.0.2', resolve));
  neighbour.close();

  const added = await scratch.paddock(['users', 'add', 'dev', '.', '--json'], { input: `${PASSWORD}\n` });
  expect(JSON.parse(added.stdout)).toEqual({
    id: expect.any(String),
    name: 'dev',
    role: 'member',
    workspaces: [scratch.workspace],
  });
  const member = await new Client(origin).signIn({ name: 'dev', password: PASSWORD });
  await member.begin();
  await eventually(() => model.requests.length === 1);
  await scratch.paddock(['users', 'unassign', 'dev', '.']);
  expect(await member.call('GET /chats')).toEqual([]);

  web.child.kill('SIGINT');
  const { code, stderr } = await web.ended;
  expect([code, stderr.includes(token)]).toEqual([0, false]);
});

test('a taken port, a short password and a bad name are clear errors', async () => {
  const scratch = new Scratch();
  const { port } = new URL((await serve(() => {})).url);
  const results = await Promise.all([
    scratch.paddock(['web', '--no-open', '--port', port]),
    scratch.paddock(['users', 'add', 'dev'], { input: 'short' }),
    scratch.paddock(['users', 'add', 'Not a name'], { input: PASSWORD }),
  ]);
  for (const { code, stderr } of results) {
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^error: .*\nhint: /)]);
  }
  expect((await scratch.paddock(['users', '--json'])).stdout).toBe('[]\n');
});
