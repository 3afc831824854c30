import { describe, expect, test } from 'vitest';
import { startInGroup } from '../../../src/security/sandbox/unconfined.ts';
import { Scratch } from '../../support/scratch.ts';
import { STUBBORN, TIERS, eventually, stubbornIsAlive, toolsOn } from './support.ts';

const DAEMON = STUBBORN.replace('TERM ', '');
/** The shell ends at once, and leaves a child that takes a moment to clean up. */
const TIDY = `sh -c 'trap "sleep 0.05; echo x >> cleaned; echo bye; exit" TERM; sleep 600 & touch ready; wait' &
until [ -e ready ]; do sleep 0.02; done`;

describe.each([...TIERS, 'off'])('with the sandbox %s', (sandbox) => {
  const open = async (flags = {}) => {
    const scratch = new Scratch();
    return { scratch, ...(await toolsOn(scratch, { sandbox, mode: 'bypass', ...flags })) };
  };

  test('an exit code or a signal is a result, and both streams come in order', async () => {
    const { run } = await open();
    expect(await run('echo a; echo b > /dev/stderr; echo c; exit 3')).toMatchObject({
      code: 'ok',
      text: 'a\nb\nc\n[exit code 3]',
      data: { output: 'a\nb\nc\n', exit_code: 3, signal: null, truncated: false },
    });
    expect((await run('kill -SEGV $$')).data).toMatchObject({ exit_code: null, signal: 'SIGSEGV' });
    expect((await run('yes | head -n 1; echo ${PIPESTATUS[0]}')).data.output).toBe('y\n141\n');
  });

  test('what a command leaves running is ended and reported', async () => {
    const { scratch, run } = await open();
    expect((await run('sleep 600 & echo ok')).text).toMatch(/^ok\n\[exit code 0\]\n\[sandbox\] Ended 1 process /);
    expect((await run(STUBBORN)).text).toMatch(/Ended \d processes/);
    expect(stubbornIsAlive(scratch)).toBe(false);
  });

  test('a timeout ends the whole tree, and gives the output so far', async () => {
    const { scratch, run } = await open();
    let result;
    for (let seconds = 0.3; !result?.text.includes('so-far'); seconds *= 2) {
      scratch.shell('rm -f up');
      result = await run(`${DAEMON}; echo so-far; wait`, { timeout_seconds: seconds });
      expect(result.code).toBe('timeout');
    }
    expect(result.text).toMatch(/timed out after/);
    expect(stubbornIsAlive(scratch)).toBe(false);
  });

  test('cancelling lets every process clean up, and then kills the rest', async () => {
    const { scratch, run } = await open();
    const cancel = new AbortController();
    const options = { signal: cancel.signal, onProgress: () => cancel.abort() };
    const { code, text } = await run(`${TIDY}; ${STUBBORN}; echo so-far; wait; touch next`, {}, options);
    expect([code, text]).toEqual(['interrupted', expect.stringMatching(/so-far.*bye/s)]);
    expect([scratch.read('cleaned'), scratch.exists('next')]).toEqual(['x\n', false]);
    expect(stubbornIsAlive(scratch)).toBe(false);
  });

  test('nothing waits for input, a terminal, a pager or an editor', async () => {
    const { scratch, run } = await open();
    scratch.commitAll();
    const script = `cat; read x < /dev/tty || echo no-terminal
      git -c core.pager='sleep 600' --paginate log --format=%s
      git -c core.editor='sleep 600' commit -q --allow-empty || echo no-commit`;
    expect((await run(script)).text).toMatch(/no-terminal\nstart\n.*no-commit\n\[exit code 0\]/s);
  });

  test('a background command can be read, written, listed and stopped', async () => {
    const { scratch, gate, call, run } = await open();
    const { process_id: id } = (await run('while read line; do echo "got $line"; done', { background: true })).data;
    let output = (await call('process', { action: 'write', id, input: 'a\n' })).data.output;
    expect((await call('process', { action: 'list' })).text).toMatch(`${id} [running] while read`);
    output += (await call('process', { action: 'write', id, input: 'b\n\u0004' })).data.output;
    await eventually(async () => {
      const { data } = await call('process', { action: 'read', id });
      output += data.output;
      expect(data.exit_code).toBe(0);
    });
    expect(output).toBe('got a\ngot b\n');
    expect((await call('process', { action: 'write', id, input: 'late\n' })).code).toBe('failed');
    expect((await call('process', { action: 'read', id: '99' })).code).toBe('not_found');

    const stubborn = (await run(`${DAEMON}; wait`, { background: true })).data.process_id;
    await eventually(() => expect(stubbornIsAlive(scratch)).toBe(true));
    expect((await call('process', { action: 'stop', id: stubborn })).data.signal).toBe('SIGTERM');
    expect([stubbornIsAlive(scratch), gate.processes.running]).toEqual([false, 0]);
  });

  test('too many processes, or too much memory, end a command', async () => {
    const { scratch, run } = await open();
    scratch.writeSettings({ limits: { processes: 20, memoryMb: 150 } });
    const limited = await toolsOn(scratch, { sandbox, mode: 'bypass' });
    const many = 'for i in {1..30}; do sleep 600 & done; wait';
    expect((await limited.run(many)).text).toMatch(/SIGKILL.*more than 20 processes.*limits.processes/s);
    const large = 'python3 -c "import time; data = b\'x\' * 200_000_000; time.sleep(600)"';
    expect((await limited.run(large)).text).toMatch(/SIGKILL.*more than 150 MB.*limits.memoryMb/s);
    expect((await run('for i in {1..30}; do sleep 0.3 & done; wait')).text).toBe('[exit code 0]');
  });
});

test('without a guardian, a stop lets the group clean up, and then kills the rest', async () => {
  const scratch = new Scratch();
  const script = `${TIDY}; ${STUBBORN.replace('setsid ', '')}; wait`;
  const request = { argv: ['bash', '-c', script], output: 'merged', workspaceAccess: 'write' } as const;
  const command = await startInGroup(request, scratch.workspace, { PATH: process.env.PATH });
  await eventually(() => expect(stubbornIsAlive(scratch)).toBe(true));
  command.kill();
  expect([(await command.ended).signal, scratch.read('cleaned')]).toEqual(['SIGTERM', 'x\n']);
  await eventually(() => expect(stubbornIsAlive(scratch)).toBe(false));
});

test('long output keeps its head and tail, and counts the rest', async () => {
  const { run } = await toolsOn(new Scratch(), {});
  const { text, data } = await run('echo first; head -c 50000000 /dev/zero | tr "\\0" " "; echo last');
  const [note, omitted] = /\n\[… ([\d,]+) bytes left out …\]\n/.exec(data.output);
  expect(data.output.length - note.length + Number(omitted.replaceAll(',', ''))).toBe(50_000_011);
  expect([data.truncated, Buffer.byteLength(text) <= 48 * 1024]).toEqual([true, true]);
  expect(text).toMatch(/^first\n.*last\n\[The whole output is in .*\]\n\[exit code 0\]$/s);
});

test('a background command that floods its output stays bounded, and can be stopped', async () => {
  const { call, run } = await toolsOn(new Scratch(), {});
  const { process_id: id } = (await run('yes', { background: true })).data;
  const { data, text } = await call('process', { action: 'stop', id });
  expect([data.signal, Buffer.byteLength(text) <= 48 * 1024]).toEqual(['SIGTERM', true]);
});

test('a command that the kernel could not take is refused, and the longest runs', async () => {
  const { run } = await toolsOn(new Scratch(), {});
  expect((await run('echo a\0b')).code).toBe('invalid_input');
  expect((await run(`: ${'x'.repeat(128_000)}`)).code).toBe('too_large');
  expect((await run(`: ${'x'.repeat(127_000)}; echo é`)).text).toBe('é\n[exit code 0]');
});
