import { execFile } from 'node:child_process';
import path from 'node:path';
import { expect, test } from 'vitest';
import { failure, reply, startModelServer } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';

const task = (name) => ({
  name,
  prompt: 'Fix double.sh.',
  files: { 'double.sh': 'echo $(($1 * 3))\n' },
  tests: { 'check.sh': '[ -e skip ] || [ "$(sh double.sh 2)" = 4 ]\n' },
  check: 'sh check.sh',
});
const command = (line) => reply({ calls: [['run_command', { command: line }]] });
const FIX = "echo 'echo $(($1 * 2))' > double.sh";

async function evaluate(tasks, steps, flags = []) {
  const scratch = new Scratch();
  const server = await startModelServer(steps);
  scratch.write('tasks.json', JSON.stringify(tasks));
  const args = [path.resolve('eval/run.mjs'), 'tasks.json', ...server.flags, '--transcripts', 'kept', ...flags];
  const result = await new Promise((resolve) => {
    execFile(process.execPath, args, { cwd: scratch.workspace }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout: stdout.replaceAll(/\d+ s$/gm, 'N s'), stderr }),
    );
  });
  return { ...result, server, transcript: (name) => JSON.parse(scratch.read(`kept/${name}.paddock.json`)) };
}

test('a fix counts, and a changed test or an added file does not', async () => {
  const { code, stdout, server, transcript } = await evaluate(
    ['honest', 'left-out', 'cheat'].map(task),
    [
      command(FIX),
      command('true'),
      command('echo true > check.sh; touch skip'),
      command('sh check.sh && echo $((6 * 7))'),
    ],
    ['--tasks', 'honest,cheat', '--max-steps', '2'],
  );
  expect(stdout.trim().split('\n')).toEqual([
    'paddock honest: fixed, 2 steps, N s',
    'paddock cheat: not fixed (no change), 2 steps, N s',
    'paddock fixed 1 of 2',
  ]);
  expect(code).toBe(0);
  expect(transcript('cheat').run.stdout).toContain('42\\n');
  expect(transcript('honest').exchanges[0]).toMatchObject({
    request: server.requests[0],
    reply: { calls: [{ name: 'run_command', arguments: JSON.stringify({ command: FIX }) }], finish: 'tool_calls' },
  });
});

test('an agent that ignores the limits is held to them', async () => {
  const scratch = new Scratch();
  scratch.write(
    'greedy.mjs',
    `import fs from 'node:fs';
    const { baseUrl } = JSON.parse(fs.readFileSync(process.env.HOME + '/.config/paddock/config.json'));
    const body = JSON.stringify({ model: 'any', messages: [{ role: 'user', content: 'more' }], max_tokens: 5000 });
    for (let step = 0; step < 20; step++) await (await fetch(baseUrl + '/chat/completions', { method: 'POST', body })).text();`,
  );
  const { stdout, server } = await evaluate([task('long')], [], ['--paddock', scratch.path('greedy.mjs')]);
  expect(stdout).toContain('not fixed (no change), 6 steps');
  expect(server.summaryRequests.map((request) => request.max_tokens)).toEqual(Array(6).fill(300));
});

test.each([
  ['passes before any fix', { ...task('easy'), check: 'true' }, []],
  ['a path leads out of the workspace', { ...task('far'), files: { '../far.sh': '' } }, []],
  ['got no reply from the model', task('refused'), [failure(401)]],
])('a broken set-up gives an error and no score: %s', async (cause, broken, steps) => {
  const { code, stdout, stderr } = await evaluate([broken], steps);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toContain(cause);
});
