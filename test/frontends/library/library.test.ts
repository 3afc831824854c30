import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as library from '../../../src/frontends/library/index.ts';
import { call, shell } from '../../support/agent.ts';
import { failure, startModelServer } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { filler } from '../../support/synthetic-secrets.ts';

const { PaddockError, redact, runCommand, runTurn } = library;
const TOKEN = filler(10)('ghp_{a36}');
const inScratch = (scratch, settings = {}) => ({ workspace: scratch.workspace, env: scratch.env, settings });

async function withModel(scratch, steps, settings = {}) {
  const server = await startModelServer(steps);
  return { server, options: inScratch(scratch, { baseUrl: server.url, model: 'scripted', ...settings }) };
}

async function eventsOf(turn) {
  const events = [];
  for await (const event of turn) events.push(event);
  return events;
}

test('the exports are those that are declared', () => {
  const declared = fs
    .readFileSync('src/frontends/library/api.d.ts', 'utf8')
    .match(/(?<=^export (function|class|const) )\w+/gm);
  expect(Object.keys(library).sort()).toEqual(declared.sort());
});

test('a turn gives the declared events, redacted, and the timeline names the library', async () => {
  const scratch = new Scratch({ 'notes.txt': `token ${TOKEN}\n` });
  const { server, options } = await withModel(scratch, [call('read_file', { path: 'notes.txt' }), 'Read.']);
  const events = await eventsOf(runTurn('Read it.', options));
  const count = expect.any(Number);
  expect(events.filter(({ type }) => type !== 'notice')).toEqual([
    { type: 'start', chat: expect.any(String), mode: 'auto', sandbox: expect.any(String) },
    { type: 'tool_call', id: 'call_1', name: 'read_file', input: { path: 'notes.txt' } },
    { type: 'tool_result', id: 'call_1', ok: true, output: expect.stringContaining('[[secret:') },
    { type: 'text', text: 'Read.' },
    { type: 'end', reason: 'done', usage: { inputTokens: count, outputTokens: count } },
  ]);
  expect(JSON.stringify([events, server.requests])).not.toContain(TOKEN);
  expect((await scratch.paddock(['log', 'export'])).stdout).toContain('"via":"library"');
});

test('a chat can go on from inside the loop, at its end event', async () => {
  const { server, options } = await withModel(new Scratch(), ['First.', 'Second.']);
  let chat;
  for await (const event of runTurn('One.', options)) {
    chat ??= event.chat;
    if (event.type === 'end') await eventsOf(runTurn('Two.', { ...options, resume: chat }));
  }
  expect(JSON.stringify(server.requests[1].messages)).toMatch(/One\..*First\..*Two\./);
});

test('turns in two workspaces run at once', async () => {
  const scratch = new Scratch();
  const turnIn = async (workspace) => {
    const { options } = await withModel(scratch, [shell('pwd > made')]);
    const events = await eventsOf(runTurn('Go.', { ...options, workspace }));
    expect([events.at(-1).reason, scratch.read(`${workspace}/made`)]).toEqual(['done', `${workspace}\n`]);
  };
  await Promise.all([scratch.workspace, scratch.outside].map(turnIn));
  expect((await scratch.paddock(['log', 'verify'])).code).toBe(0);
});

test('leaving the loop ends the running command, and frees the chat', async () => {
  const scratch = new Scratch();
  const { options } = await withModel(scratch, [shell('touch began; sleep 600')]);
  let chat;
  for await (const event of runTurn('Wait.', options)) {
    chat ??= event.chat;
    if (event.type !== 'tool_call') continue;
    await expect.poll(() => scratch.exists('began'), { timeout: 60_000 }).toBe(true);
    break;
  }
  expect((await eventsOf(runTurn('Go on.', { ...options, resume: chat }))).at(-1).reason).toBe('done');
});

test('a turn that has begun ends with an event, whatever stops it', async () => {
  const list = call('list_files', {});
  const { options } = await withModel(new Scratch(), [list, failure(401)]);
  const endOf = async (more) => (await eventsOf(runTurn('Go.', { ...options, ...more }))).at(-1);
  expect(await endOf({ maxSteps: 1 })).toMatchObject({ reason: 'limit' });
  expect(await endOf({})).toMatchObject({ reason: 'error', error: { message: expect.any(String) } });
  expect(await endOf({ signal: AbortSignal.abort() })).toMatchObject({ reason: 'interrupted' });
});

test.each([
  ['', {}, /prompt/],
  ['Go.', { mode: 'plan' }, /"mode"/],
  ['Go.', { maxSteps: 0 }, /maxSteps/],
  ['Go.', { settings: { allowHost: [] } }, /allowHosts/],
  ['Go.', { workspace: '/no/such/folder' }, /not a folder/],
])('wrong arguments are thrown: %j %j', async (prompt, more, message) => {
  const error = await eventsOf(runTurn(prompt, { ...inScratch(new Scratch()), ...more })).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(PaddockError);
  expect(error).toMatchObject({ code: 'usage', message: expect.stringMatching(message) });
});

test('a command is confined, and its streams and exit code come back', async () => {
  const scratch = new Scratch();
  scratch.write(`${scratch.outside}/private`, 'private');
  const script = `cat > made; cat made ${scratch.outside}/private 2>/dev/null; printf %s "$1$OTHER" >&2; exit 3`;
  const options = { ...inScratch(scratch), env: { ...scratch.env, OTHER: 'other' }, input: 'é' };
  const result = await runCommand(['sh', '-c', script, 'sh', '$(a b)'], options);
  expect(result).toEqual({ exitCode: 3, signal: null, stdout: 'é', stderr: '$(a b)', truncated: false, notices: [] });
  expect(scratch.read('made')).toBe('é');
});

test('a command obeys the rules, the signal and the output limit', async () => {
  const scratch = new Scratch();
  const denying = inScratch(scratch, { rules: { deny: ['run_command(touch *)'] } });
  await expect(runCommand(['touch', 'made'], denying)).rejects.toMatchObject({ code: 'denied' });
  await expect(runCommand('ls', denying)).rejects.toMatchObject({ code: 'usage' });

  const flood = await runCommand(['head', '-c', '17000000', '/dev/zero'], inScratch(scratch));
  expect([flood.exitCode, flood.stdout.length, flood.truncated]).toEqual([0, 16 * 1024 * 1024, true]);

  const stop = new AbortController();
  const waiting = runCommand(['sh', '-c', 'touch began; sleep 600'], { ...inScratch(scratch), signal: stop.signal });
  await expect.poll(() => scratch.exists('began'), { timeout: 60_000 }).toBe(true);
  stop.abort();
  expect(await waiting).toMatchObject({ exitCode: null, signal: expect.any(String) });
});

test('redact keeps a placeholder from call to call, and knows the environment', () => {
  expect(redact(`a ${TOKEN} b`)).toMatch(/^a \[\[secret:[a-z\d-]+:[a-z\d-]+\]\] b$/);
  expect(redact(TOKEN)).toBe(redact(`${TOKEN} `).trim());
  expect(() => redact(Buffer.from(TOKEN))).toThrow(PaddockError);
  const password = filler(11)('{l20}');
  vi.stubEnv('SERVICE_PASSWORD', password);
  onTestFinished(vi.unstubAllEnvs);
  expect(redact(`it is ${password}`)).not.toContain(password);
});
