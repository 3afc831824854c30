import { spawn } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { STEERING } from '../../extensions/mcp/support.ts';
import { HostedClient } from '../../relay/support/hosted-client.ts';
import { eventually, relayRig } from '../../relay/support/rig.ts';
import { CLI, Scratch } from '../../support/scratch.ts';

test("questions and steering flags are answered in the device's terminal, and Ctrl-C ends it", async () => {
  const relay = await relayRig();
  const machine = new Scratch({ 'notes.md': STEERING });
  const command = `exec "${process.execPath}" "${CLI}" connect --relay ${relay.url} --mode edit`;
  // `script` gives the command a real terminal.
  const terminal = spawn('script', ['-qefc', command, '/dev/null'], { cwd: machine.workspace, env: machine.env });
  onTestFinished(() => void terminal.kill('SIGKILL'));
  let screen = '';
  terminal.stdout.on('data', (text) => (screen += text));

  /** A line that comes too soon is dropped, and the prompt is shown again. */
  async function answer(prompt: string, line: string, isDone: () => boolean) {
    let typedAt = 0;
    await eventually(() => {
      if (screen.endsWith(prompt) && screen.length > typedAt) {
        typedAt = screen.length;
        terminal.stdin.write(`${line}\n`);
      }
      return isDone();
    });
  }

  const [code] = await eventually(() => /(?<= {4})\w{4}-\w{4}-\w{4}/.exec(screen));
  const client = await HostedClient.paired(relay.url, code);
  await client.call('read_file', { path: 'notes.md' });
  const call = client.call('run_command', { command: 'touch made # \u001b[2K' });
  await answer('[n]o: ', 'once', () => screen.includes('Clear these flags'));
  expect(screen).toContain('  | touch made # \\x1b[2K');
  expect(screen).toContain('Steering flag: notes.md:1');
  expect(machine.exists('made')).toBe(false);
  await answer('[y/N]: ', 'y', () => machine.exists('made'));
  expect((await call).code).toBe('ok');
  expect((await machine.paddock(['flags'])).stdout).not.toContain('notes.md');

  terminal.stdin.write('\u0003');
  expect(await eventually(() => terminal.exitCode)).toBe(130);
  await eventually(async () => (await client.call('list_files')).code === 'device_offline');
});
