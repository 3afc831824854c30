import fs from 'node:fs';
import { expect, test } from 'vitest';
import { call, shell } from '../../support/agent.ts';
import { reply, serve } from '../../support/model-server.ts';
import { Project, eventually, workersOf } from '../../support/project.ts';

import { tasks } from '../../../src/frontends/library/index.ts';
import { startModelServer } from '../../support/model-server.ts';

test('a killed task is stopped, and a reply sets it going with no call run twice', async () => {
  const project = new Project();
  const task = await project.startTask([shell('echo ran >> count; sleep 60'), shell('echo later > f')]);
  const { copy } = await project.json('task', 'show', task.id);
  await eventually(() => fs.accessSync(`${copy.path}/count`));
  expect((await task.run('accept')).stderr).toContain('still at work');
  for (const pid of workersOf(task.id)) process.kill(pid, 'SIGKILL');
  expect((await task.wait()).state).toBe('stopped');
  await task.run('reply', 'go on');
  expect((await task.wait()).state).toBe('done');
  await task.run('accept');
  expect([project.read('count'), project.read('f')]).toEqual(['ran\n', 'later\n']);
  expect(task.sent()).toContain('outcome_unknown');
  expect((await project.paddock(['log', 'verify'])).code).toBe(0);
});

test('tasks beyond the limit queue, and a message reaches a working one at its next step', async () => {
  const project = new Project();
  project.writeSettings({ tasks: { parallel: 1 } });
  const first = await project.startTask([shell('until [ -e go ]; do sleep 0.05; done')]);
  await eventually(() => expect(first.server.requests).toHaveLength(1));
  const [second, third] = [await project.startTask([]), await project.startTask([])];
  await first.run('reply', 'one more thing');
  expect((await third.run('stop')).stdout).toContain('stopped');
  const listed = await project.json('task', 'list');
  expect(listed.map(({ state }) => state)).toEqual(['working', 'queued', 'stopped']);
  fs.writeFileSync(`${listed[0].copy.path}/go`, '');
  expect((await second.wait()).state).toBe('done');
  expect([first.sent().includes('one more thing'), third.server.requests.length]).toEqual([true, 0]);
  expect((await first.run('follow')).stderr).toMatch(/do the work[^]*run_command until[^]*one more thing[^]*is done/);
});

test.each([
  ['a ceiling', [shell('true'), shell('true')], ['--max-steps', '1'], /ceiling/],
  ['a failing check', [], ['--until', 'false', '--max-steps', '3'], /ceiling|repeating/],
  ['a model that is not there', [], ['--base-url', 'http://127.0.0.1:1/v1', '--max-seconds', '1'], /./],
])('a task that ends at %s is not done', async (_, steps, flags, outcome) => {
  const task = await new Project().startTask(steps, flags);
  expect(await task.wait()).toMatchObject({ state: 'failed', outcome: expect.stringMatching(outcome) });
  expect((await task.run('wait')).code).toBe(1);
});

test('an answer grants what was shown, to that task alone, and the last one sets it going', async () => {
  const project = new Project({ 'AGENTS.md': 'old' });
  const page = (_, response) => response.writeHead(200, { 'content-type': 'text/plain' }).end('the page');
  const [site, other] = [await serve(page), await serve(page)];
  const get = ({ url }) => call('fetch_url', { url });
  const edit = (text) => call('edit_file', { path: 'AGENTS.md', old_text: 'old', new_text: text });
  const steps = [
    get(site),
    get(site),
    edit('shown'),
    get(other),
    reply({ text: 'Blocked.' }),
    get(site),
    edit('other'),
    edit('shown'),
  ];
  const task = await project.startTask(steps);
  expect(await task.wait()).toMatchObject({ state: 'asking', questions: 3 });
  const [host, change, declined] = await project.json('inbox');
  expect([host.grants, change.grants]).toEqual([[`host ${new URL(site.url).host}`], []]);
  expect((await project.paddock(['inbox'])).stdout).toContain('│ +shown');
  expect((await project.paddock(['inbox', 'allow', change.id, '--always'])).code).toBe(2);
  expect((await project.json('inbox', 'allow', host.id)).state).toBe('asking');
  await project.json('inbox', 'deny', declined.id, 'not that one');
  expect((await project.json('inbox', 'allow', change.id)).state).toBe('queued');

  const { state, copy } = await task.wait();
  expect([state, fs.readFileSync(`${copy.path}/AGENTS.md`, 'utf8')]).toEqual(['asking', 'shown']);
  expect(task.sent()).toMatch(/not that one.*the page/);
  expect((await project.json('inbox')).map(({ subject }) => subject.text)).toEqual([expect.stringContaining('+other')]);
  expect((await (await project.startTask([get(site)])).wait()).state).toBe('asking');
  const { stdout } = await project.paddock(['receipt', task.id, '--markdown']);
  expect(stdout).toMatch(
    /Hosts reached\n\n- `127.0.0.1:\d+`\n\n[^]*allowed for this work by[^]*declined by[^]*allowed once by/,
  );
});

test('the desktop hears when a task ends', async () => {
  const project = new Project();
  project.write('../outside/bin/notify-send', `#!/bin/sh\necho "$@" >> ${project.outside}/told\n`, 0o755);
  Object.assign(project.env, { DISPLAY: ':99', PATH: `${project.outside}/bin:${project.env.PATH}` });
  const task = await project.doneTask([]);
  await eventually(() => expect(project.read('../outside/told')).toContain(`Task ${task.id} is done do the work`));
});

test('the library starts, follows, answers and accepts', async () => {
  const project = new Project();
  const { url } = await startModelServer([shell('echo a > a'), reply({ text: 'Blocked.' }), shell('echo a > a')]);
  const { env, workspace } = project;
  const { id } = await tasks.start('write a', {
    env,
    workspace,
    settings: { baseUrl: url, model: 'scripted', mode: 'edit' },
  });
  expect((await tasks.wait(id, { env })).state).toBe('asking');
  const [question] = await tasks.questions({ env });
  await tasks.answer(question.id, { allow: true }, { env });
  const results = [];
  for await (const event of tasks.follow(id, { env })) if (event.type === 'tool_result') results.push(event.ok);
  expect([results, await tasks.diff(id, { env })]).toEqual([[false, true], expect.stringContaining('+a')]);
  expect((await tasks.accept(id, { env })).state).toBe('accepted');
  await expect(tasks.reply(id, 'more', { env })).rejects.toMatchObject({ code: 'task_closed' });
});

test("the model's own question waits in the inbox, and the task can be reviewed", async () => {
  const project = new Project();
  const task = await project.startTask([
    call('ask_user', { question: 'Which colour?' }),
    shell('echo drafted > f'),
    reply({ text: 'Waiting.' }),
  ]);
  await task.wait();
  const [{ id }] = await project.json('inbox');
  expect((await project.paddock(['inbox', 'allow', id])).code).toBe(2);
  await project.json('inbox', 'answer', id, 'sea green');
  expect([(await task.wait()).state, task.sent()]).toEqual(['done', expect.stringContaining('sea green')]);
  const reviewer = await startModelServer([]);
  await project.paddock(['run', `/review ${task.id.slice(0, 4)}`, ...reviewer.flags]);
  expect(JSON.stringify(reviewer.requests)).toMatch(/\+drafted.*Mode: plan/);
});
