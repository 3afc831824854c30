import { workersOf } from '../../support/project.ts';
import { eventually } from '../../support/project.ts';
import { call } from '../../support/agent.ts';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { shell } from '../../support/agent.ts';
import { filler } from '../../support/synthetic-secrets.ts';
import { Project } from '../../support/project.ts';

import { sha256 } from '../../../src/base/hash.ts';
import { receiptMarkdown } from '../../../src/frontends/views/receipt.ts';
import { startModelServer } from '../../support/model-server.ts';

const TOKEN = filler(22)('ghp_{a36}');
const statementIn = ({ payload }) => JSON.parse(Buffer.from(payload, 'base64').toString());

test("a turn's receipt has its own facts and no secret, and a reviewer can check it without a database", async () => {
  const project = new Project({
    old: 'x',
    '.env': `GITHUB_TOKEN=${TOKEN}\n`,
    'config.js': `export const token = '${TOKEN}';\n`,
  });
  const run = async (steps, ...flags) =>
    project.paddock(['run', 'do it', ...(await startModelServer(steps)).flags, ...flags]);
  await run([shell('echo earlier')]);
  await run(
    [shell('rm old; printf new > f; echo >> config.js; exit 3'), call('read_file', { path: '../outside/x' })],
    '--continue',
    '--until',
    'test -f f',
    '--allow-host',
    'example.test',
  );
  project.write('f', 'changed later');
  const envelope = await project.json('receipt');
  const { subject, predicate } = statementIn(envelope);
  expect(subject).toEqual([{ name: 'f', digest: { sha256: sha256('new') } }]);
  expect(predicate).toMatchObject({
    ending: 'done',
    models: ['scripted'],
    sandboxes: ['full'],
    grants: ['host example.test'],
    commands: [{ status: 'exit code 3' }, { command: 'test -f f', status: 'exit code 0' }],
    refused: [{ code: 'outside_workspace' }],
    secrets: ['gave commands a stand-in for GITHUB_TOKEN'],
    check: { passedOnFinalFiles: true },
    files: [{ name: 'config.js', holdsSecret: true }, { name: 'f' }, { name: 'old', kind: 'deleted' }],
  });
  expect(JSON.stringify(predicate)).not.toContain(TOKEN);

  const reviewer = new Project({ f: 'new' });
  const { publicKey } = await project.json('key', 'status');
  const verify = async (receipt, key = publicKey) => {
    reviewer.write('../outside/r.json', Buffer.from(`\ufeff${JSON.stringify(receipt, null, 2)}`, 'utf16le'));
    return (await reviewer.paddock(['receipt', 'verify', '../outside/r.json', `--public-key=${key}`, '--files'])).code;
  };
  const forged = Buffer.from(JSON.stringify({ ...statementIn(envelope), subject: [] })).toString('base64');
  expect([
    await verify(envelope),
    await verify({ ...envelope, payload: forged }),
    await verify(envelope, 'A'.repeat(43)),
  ]).toEqual([0, 4, 4]);
  reviewer.write('old', 'still here');
  expect(await verify(envelope)).toBe(4);
  expect(fs.existsSync(reviewer.folders.data)).toBe(false);
});

test("a task's check counts only for the files that it passed on, and its receipt outlasts its copy", async () => {
  const project = new Project();
  const task = await project.doneTask([shell('printf a > f')], ['--until', 'test -f f']);
  const read = async () => statementIn(await project.json('receipt', task.id)).predicate;
  expect((await read()).check.passedOnFinalFiles).toBe(true);
  fs.writeFileSync(`${task.copy}/f`, 'b');
  await task.run('accept');
  const receipt = await read();
  expect(receipt).toMatchObject({ check: { passedOnFinalFiles: false }, files: [{ name: 'f', sha256: sha256('b') }] });

  const markdown = receiptMarkdown({ ...receipt, commands: [{ command: '`x`\n## Forged', status: 'exit code 0' }] });
  expect(markdown).toContain('- `` `x` ## Forged `` exit code 0');
});

test("a killed turn's cost and refusals stay on the receipt", async () => {
  const project = new Project();
  const task = await project.startTask([call('write_file', { path: 'AGENTS.md', content: 'x' }), shell('sleep 60')]);
  const spent = async () => (await project.json('task', 'show', task.id)).spent.inputTokens;
  await eventually(async () => expect((await project.paddock(['log'])).stdout).toContain('sleep 60'));
  const before = await spent();
  for (const pid of workersOf(task.id)) process.kill(pid, 'SIGKILL');
  await task.wait();
  await task.run('reply', 'go on');
  await task.wait();
  expect(await spent()).toBeGreaterThan(before);
  expect((await project.paddock(['receipt', task.id, '--markdown'])).stdout).toMatch(/### Refused\n\n.*AGENTS.md/);
});
