import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Project, workersOf } from '../../support/project.ts';
import { shell } from '../../support/agent.ts';

const [TASKS, STEPS] = [20, 6];

test(
  'twenty tasks at once, killed at seeded moments, lose nothing and run no call twice',
  { timeout: 300_000 },
  async () => {
    const project = new Project({ 'node_modules/dep/index.js': '', 'shared.txt': 'start\n' });
    project.commitAll();
    project.writeSettings({ tasks: { parallel: TASKS } });
    const pauses = fc.sample(fc.array(fc.nat(4000), { minLength: 2, maxLength: 2 }), { seed: 20, numRuns: TASKS });
    const tasks = await Promise.all(
      pauses.map(async (waits, number) => {
        const task = await project.startTask(
          Array.from({ length: STEPS }, (_, step) =>
            shell(`echo ${step} >> out${number}; echo did ${step}; sleep 0.3`),
          ),
        );
        for (const [round, wait] of waits.entries()) {
          await sleep(wait);
          for (const pid of workersOf(task.id)) process.kill(pid, 'SIGKILL');
          await task.wait();
          expect((await task.run('reply', `go on ${round}`)).code).toBe(0);
        }
        const { state, outcome } = await task.wait();
        expect(state, outcome).toBe('done');
        return task;
      }),
    );

    for (const [number, task] of tasks.entries()) {
      expect(await task.run('accept')).toMatchObject({ code: 0 });
      const written = project.exists(`out${number}`) ? project.read(`out${number}`).trim().split('\n') : [];
      const last = JSON.stringify(task.server.requests.at(-1).messages);
      expect(written).toEqual([...new Set(written)]);
      expect(written).toEqual(expect.arrayContaining([...last.matchAll(/"did (\d)/g)].map(([, step]) => step)));
      expect(['do the work', 'go on 0', 'go on 1'].map((message) => last.split(message).length - 1)).toEqual([1, 1, 1]);
    }
    expect(fs.readdirSync(`${project.folders.data}-tasks`)).toEqual([]);
    expect((await project.paddock(['log', 'verify'])).code).toBe(0);
  },
);
