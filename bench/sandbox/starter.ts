import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Place } from '../../test/security/sandbox/table/site.ts';

const PROGRAM = `process.on('message', ({ argv: [program, ...args], cwd, env }) => {
  const child = require('child_process').spawn(program, args, { cwd, env });
  child.stdout.resume();
  child.stderr.resume();
  child.on('close', (code) => process.send({ code }));
});`;

/** Starts programs from a Node that holds nothing else: a fork of the benchmark's large one would count against them. */
export function openStarter({ workspace, env }: Place) {
  const node = spawn(process.execPath, ['-e', PROGRAM], { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
  return {
    async start(argv: string[]): Promise<void> {
      node.send({ argv, cwd: workspace, env });
      assert.deepEqual((await once(node, 'message'))[0], { code: 0 }, `${argv[0]} failed`);
    },
    close: () => node.disconnect(),
  };
}
