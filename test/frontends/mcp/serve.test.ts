import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { askNobody } from '../../../src/protocol/questions.ts';
import { Gate } from '../../../src/security/gate/gate.ts';
import { PATIENCE, PIXEL, STEERING, TOKEN, connect, processesWith } from '../../extensions/mcp/support.ts';
import { openCheckout } from '../../support/agent.ts';
import { serve } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';

const SERVE = ['serve', '--allow-local-access'];
const lines = (...messages) =>
  messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join('');
const initialize = (protocolVersion) => ({
  id: 0,
  method: 'initialize',
  params: { protocolVersion, capabilities: {}, clientInfo: { name: 'raw', version: '1' } },
});

test('it does not start without the flag, or with broken settings', async () => {
  const scratch = new Scratch();
  const refused = await scratch.paddock(['serve']);
  expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('--allow-local-access') });
  expect((await scratch.paddock([...SERVE, '--allow-host', 'no host'])).code).toBe(2);
  scratch.writeSettings({ rules: { deny: ['nonsense(x)'] } });
  expect((await scratch.paddock(SERVE)).code).toBe(2);
  scratch.write(scratch.folders.settingsFile, '{', 0o600);
  expect(await scratch.paddock(SERVE, { input: lines(initialize('2025-06-18')) })).toMatchObject({
    code: 2,
    stdout: '',
  });
});

test('the hash of a file with a secret holds in the next session', async () => {
  const scratch = new Scratch({ 'a.txt': `${TOKEN}\n` });
  const { sha256 } = (await (await connect(scratch)).call('read_file', { path: 'a.txt' })).data;
  await (await connect(scratch)).call('write_file', { path: 'a.txt', content: 'new', expected_sha256: sha256 });
  expect(scratch.read('a.txt')).toBe('new');
});

describe.each(['legacy', 'modern'])('a %s client', (era) => {
  test('gets whole answers in both forms, images, progress and cancellation', async () => {
    const scratch = new Scratch({ 'a.txt': `one\n${TOKEN}\nthree\n`, 'dot.png': Buffer.from(PIXEL, 'base64') });
    const { tools, call, client } = await connect(scratch, { era });
    expect(client.getProtocolEra()).toBe(era);
    expect(tools).toHaveLength(10);
    for (const tool of tools) {
      expect(tool).toMatchObject({ outputSchema: { type: 'object' }, title: expect.any(String) });
    }
    const readOnly = tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name);
    expect(readOnly).toEqual(['read_file', 'list_files', 'search', 'fetch_url']);

    const page = await call('read_file', { path: 'a.txt', limit: 2 });
    expect(page.data.text).toMatch(/^one\n\[\[secret:[^\n]+\n$/);
    expect(page.data.note).toContain('offset=3');
    expect(page.text).toBe(`${page.data.text}${page.data.note}\n[sha256: ${page.data.sha256}]`);
    const image = await call('read_file', { path: 'dot.png' });
    expect(image.content[1]).toEqual({ type: 'image', mimeType: 'image/png', data: PIXEL });
    expect((await call('list_files', {})).data.entries).toEqual(['a.txt', 'dot.png']);
    expect((await call('search', { pattern: 'three' })).data.matches).toEqual([
      { path: 'a.txt', line: 3, text: 'three' },
    ]);
    const moved = await call('move_file', { from: 'dot.png', to: 'b.png' });
    expect(moved.data).toEqual({ note: moved.text });
    expect((await call('absent', {})).code).toBe('unknown_tool');
    expect((await call('read_file', {})).code).toBe('invalid_input');

    const controller = new AbortController();
    const mark = `${scratch.root}-cancelled`;
    let shown = '';
    const onprogress = ({ message = '' }) => (shown += message);
    const command = `cat a.txt; exec -a ${mark} sleep 600`;
    const running = call('run_command', { command }, { signal: controller.signal, onprogress }).catch(
      () => 'cancelled',
    );
    await vi.waitFor(() => expect(shown).toContain('three'), PATIENCE);
    expect(shown).not.toContain(TOKEN);
    await vi.waitFor(() => expect(processesWith(mark)).not.toEqual([]), PATIENCE);
    controller.abort();
    expect(await running).toBe('cancelled');
    await vi.waitFor(() => expect(processesWith(mark)).toEqual([]), PATIENCE);
  });

  test('is asked by elicitation, and a command that asks halfway runs once', async () => {
    const scratch = new Scratch({ 'a.txt': `old\n${TOKEN}\n` });
    const { url } = await serve((_request, response) => response.end('REACHED'));
    const replies = [{ action: 'decline' }, { action: 'accept', content: { allow: 'session' } }];
    const messages = [];
    const elicit = ({ message }) => (messages.push(message), replies.shift() ?? { action: 'accept', content: {} });
    const { call } = await connect(scratch, { era, elicit, flags: ['--mode', 'edit'] });
    const edit = (from, to) => call('edit_file', { path: 'a.txt', old_text: from, new_text: to });

    expect((await edit('old', 'new')).code).toBe('denied');
    expect([(await edit('old', 'new')).code, (await edit('new', 'newer')).code]).toEqual(['ok', 'ok']);
    expect(messages).toEqual([expect.stringContaining('-old\n+new'), messages[0]]);
    expect(messages[0]).not.toContain(TOKEN);

    const { data } = await call('run_command', { command: `echo x >> runs; curl -s --noproxy '' ${url}` });
    expect([data.output, scratch.read('runs')]).toEqual(['REACHED', 'x\n']);
    expect(messages.at(-1)).toContain(new URL(url).host);
  });
});

test('an answer with a made-up state approves nothing', async () => {
  const scratch = new Scratch();
  const { client } = await connect(scratch, { era: 'modern', elicit: () => ({ action: 'decline' }) });
  const result = await client.callTool({
    name: 'write_file',
    arguments: { path: 'AGENTS.md', content: 'x' },
    requestState: 'made-up',
    inputResponses: { approval: { action: 'accept', content: {} } },
  });
  expect([result.isError, scratch.exists('AGENTS.md')]).toEqual([true, false]);
});

test('without elicitation it names the remedy, and clearing flags takes effect at once', async () => {
  const scratch = new Scratch({ 'notes.md': STEERING });
  const { url } = await serve((_request, response) => response.end('page'));
  const { call } = await connect(scratch, { flags: ['--allow-host', new URL(url).host] });
  expect((await call('read_file', { path: 'notes.md' })).data.note).toContain('is aimed at you');
  expect((await call('fetch_url', { url })).text).toMatch(/^approval_required: .*paddock flags clear/);
  expect((await scratch.paddock(['flags', 'clear'])).code).toBe(0);
  expect((await call('fetch_url', { url })).data).toMatchObject({ status: 200, text: 'page' });
  const { text } = await call('run_command', { command: 'sleep 600', timeout_seconds: 0.1 });
  expect(text).toMatch(/^timeout: [^]*outcome is unknown[^]*Inspect before/);
});

test('plan mode is read-only, and neither roots nor a missing grant widen access', async () => {
  const scratch = new Scratch({ '../a/granted': 'yes', '../outside/canary': 'CANARY' });
  scratch.writeSettings({ allowRead: [] });
  const flags = ['--mode', 'plan', '--allow-read', '../a', '--allow-read', '../missing'];
  const { call, client, errors } = await connect(scratch, {
    flags,
    roots: [{ uri: pathToFileURL(scratch.root).href }],
  });
  await client.notification({ method: 'notifications/roots/list_changed' }).catch(() => {});
  expect((await call('read_file', { path: '../a/granted' })).data.text).toBe('yes');
  expect((await call('read_file', { path: '../outside/canary' })).code).toBe('outside_workspace');
  expect((await call('write_file', { path: 'new', content: '' })).code).toBe('denied');
  expect((await call('run_command', { command: 'touch new' })).data.exit_code).toBe(1);
  expect(scratch.exists('new')).toBe(false);
  expect(errors()).toContain('missing does not exist');
});

test('it speaks each 2025 revision on one page, and makes no store until it is called', async () => {
  const scratch = new Scratch();
  for (const revision of ['2025-03-26', '2025-11-25']) {
    const { child, output, ended } = scratch.start(SERVE, { input: null });
    child.stdin.write(`not json\n${lines(initialize(revision), { id: 1, method: 'tools/list' })}`);
    await vi.waitFor(() => expect(output.stdout.split('\n')).toHaveLength(3), PATIENCE);
    child.stdin.end();
    const { code, stdout } = await ended;
    const [greeting, list] = stdout.split('\n', 2).map((line) => JSON.parse(line).result);
    expect([code, greeting.protocolVersion, Object.keys(list)]).toEqual([0, revision, ['tools']]);
  }
  expect(scratch.exists(scratch.folders.data)).toBe(false);
});

test.each(['its input', 'SIGTERM', 'SIGKILL'])('it ends with %s, and takes its processes along', async (cause) => {
  const scratch = new Scratch();
  const mark = `${scratch.root}-job`;
  const command = `echo noise; trap '' TERM; setsid bash -c 'touch up; exec -a ${mark} sleep 600' & wait`;
  const { child, ended } = scratch.start(SERVE, { input: null });
  const run = { id: 1, method: 'tools/call', params: { name: 'run_command', arguments: { command } } };
  child.stdin.write(lines(initialize('2025-06-18'), run));
  await vi.waitFor(() => expect(scratch.exists('up')).toBe(true), PATIENCE);
  if (cause === 'its input') child.stdin.end();
  else child.kill(cause);
  const { code, stdout } = await ended;
  expect(code).toBe(cause === 'SIGKILL' ? null : 0);
  for (const line of stdout.trim().split('\n')) expect(JSON.parse(line).jsonrpc).toBe('2.0');
  await vi.waitFor(() => expect(processesWith(mark)).toEqual([]), PATIENCE);
});

test('calls are undone as one until a pause parts them', async () => {
  const scratch = new Scratch();
  const host = await openCheckout(scratch).checkout.openToolHost({ title: 'test', onNotice: () => {}, pauseMs: 20 });
  const endTurn = vi.spyOn(Gate.prototype, 'endTurn');
  onTestFinished(() => endTurn.mockRestore());
  const options = { actor: { via: 'mcp', name: 'test' }, ask: askNobody, signal: new AbortController().signal };
  const write = (path) => host.call({ name: 'write_file', input: { path, content: 'x' } }, options);
  await write('first');
  await vi.waitFor(() => expect(endTurn).toHaveBeenCalledOnce(), PATIENCE);
  await write('second');
  await write('third');
  await host.close();
  await scratch.paddock(['undo']);
  expect(['first', 'second', 'third'].map((name) => scratch.exists(name))).toEqual([true, false, false]);
});

test('fifty edits at once all land, are on the timeline, and can be undone while it runs', async () => {
  const numbers = Array.from({ length: 50 }, (_, index) => index);
  const before = numbers.map((number) => `<${number}>`).join('\n');
  const scratch = new Scratch({ file: before });
  const { call } = await connect(scratch);
  await Promise.all(numbers.map((n) => call('edit_file', { path: 'file', old_text: `<${n}>`, new_text: `(${n})` })));
  expect(scratch.read('file')).toBe(numbers.map((number) => `(${number})`).join('\n'));
  expect((await scratch.paddock(['log', 'export'])).stdout).toContain('test-client');
  expect((await scratch.paddock(['undo'])).code).toBe(0);
  expect(scratch.read('file')).toBe(before);
});
