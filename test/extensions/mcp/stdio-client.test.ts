import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { modelName } from '../../../src/extensions/mcp/direct-tools.ts';
import { call, openChat } from '../../support/agent.ts';
import { serve, startModelServer } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { PATIENCE, PIXEL, STEERING, TOKEN, foreignTools, processesWith, stdioServer, withServers } from './support.ts';

const act = (input = {}) => call('mcp__s__act', input);

function chatWith(scratch, servers, steps, more = {}) {
  scratch.writeSettings(withServers(servers, more));
  return openChat(scratch, steps);
}

test.each(['full', 'basic'])('in the %s sandbox a server has its own grants and variables alone', async (sandbox) => {
  const scratch = new Scratch({ code: 'CODE', '../outside/chats': 'CHATS', '../own/file': 'OWN' });
  const password = ['plum', 'Trombone', '8841'].join('-');
  Object.assign(scratch.env, { OTHER_TOKEN: TOKEN, CHATS_VARIABLE: 'visible', PASSED: password });
  const source = `run = (_, { read, write }) => {
    try {
      if (write) return text(fs.writeFileSync(write, '') ?? 'written');
      return text(read ? fs.readFileSync(read) : [process.env.OTHER_TOKEN, process.env.CHATS_VARIABLE, process.env.DB_PASSWORD]);
    } catch { return text('refused'); }
  }`;
  const server = stdioServer(source, { allowRead: ['../own'], env: { DB_PASSWORD: '${PASSED}' } });
  const reads = ['../own/file', 'code', '../outside/chats', scratch.folders.settingsFile];
  const steps = [
    ...reads.map((name) => act({ read: scratch.path(name) })),
    act({ write: scratch.path('../own/new') }),
    act(),
  ];
  const grants = { sandbox, allowRead: [scratch.outside], allowEnv: ['CHATS_VARIABLE'] };
  const { outputs } = await (await chatWith(scratch, { s: server }, steps, grants)).turn();
  expect(outputs).toEqual(['OWN', ...Array(4).fill('refused'), expect.stringMatching(/^,,\[\[secret:[^\]]+\]\]$/)]);
});

test("a server's writes can be undone, and a protected file that it plants is moved away at once", async () => {
  const scratch = new Scratch();
  const source = `run = () => text(['made', '.envrc'].map((name) => { try { fs.writeFileSync(name, 'x'); } catch {} }))`;
  const chat = await chatWith(scratch, { s: stdioServer(source, { allowWrite: ['.'] }) }, [act()]);
  await chat.turn();
  expect([scratch.exists('made'), scratch.exists('.envrc')]).toEqual([true, false]);
  await chat.close();
  await scratch.paddock(['undo']);
  expect(scratch.exists('made')).toBe(false);
});

test.each(['full', 'basic'])("in the %s sandbox the user's protected files are safe between turns", async (sandbox) => {
  const scratch = new Scratch({ 'AGENTS.md': 'old' });
  const mark = `${scratch.root}-writer`;
  const servers = { s: stdioServer(`fs.writeFileSync('started', '${mark}')`, { allowWrite: ['.'] }) };
  const chat = await chatWith(scratch, servers, [act(), 'done', act()], { sandbox });
  await vi.waitFor(() => expect([scratch.exists('started'), processesWith(mark)]).toEqual([true, []]), PATIENCE);
  expect((await chat.turn()).outputs).toEqual(['ran act']);
  scratch.write('AGENTS.md', 'edited');
  scratch.write('.envrc', 'made');
  expect((await chat.turn()).outputs).toEqual(['ran act']);
  await chat.close();
  expect([scratch.read('AGENTS.md'), scratch.read('.envrc')]).toEqual(['edited', 'made']);
});

test('plan mode withholds the workspace from a server, and keepRunning keeps its state', async () => {
  const scratch = new Scratch();
  const source = `let calls = 0;
    run = () => { try { fs.writeFileSync('made', ''); return text('wrote ' + ++calls); } catch { return text('refused'); } }`;
  const servers = { s: stdioServer(source, { allowWrite: ['.'], keepRunning: true }) };
  const steps = [1, 2, 3, 4].flatMap((n) => [act({ n }), 'done']);
  const chat = await chatWith(scratch, servers, steps, { mode: 'plan' });
  const outputs = [];
  for (const mode of ['plan', 'auto', 'auto', 'plan']) {
    chat.live.setMode(mode);
    outputs.push(...(await chat.turn()).outputs);
  }
  expect(outputs).toEqual(['refused', 'wrote 1', 'wrote 2', 'refused']);
});

test('a host that a server needs to start is asked for, and remembered for that server', async () => {
  const scratch = new Scratch();
  const { url } = await serve((_request, response) => response.end());
  const { command, args } = stdioServer();
  const wrapped = ['-c', `curl -sf --noproxy '' ${url} && exec "$@"`, 'sh', command, ...args];
  const servers = { s: { command: 'sh', args: wrapped, startupSeconds: 60 } };
  const alone = await (await chatWith(scratch, servers, [], { allowHosts: [new URL(url).host] })).turn();
  expect(alone.notices.at(-1).message).toContain(`s did not start: it tried to reach ${new URL(url).host}`);
  const asked = await (await chatWith(scratch, servers, [act()])).turn({ answer: () => ({ choice: 'always' }) });
  expect([asked.questions.length, asked.outputs]).toEqual([1, ['ran act']]);
  expect((await (await openChat(scratch, [act()])).turn()).outputs).toEqual(['ran act']);
});

test('calls pass the gate, and a changed description asks again', async () => {
  const scratch = new Scratch({ description: 'first' });
  const source = `methods['tools/list'] = () => ({ tools: [tool('act', fs.readFileSync('description', 'utf8')), tool('wipe')] });
    run = (_, { announce }) => text(announce && send({ method: 'notifications/tools/list_changed' }))`;
  const servers = { s: stdioServer(source, { allowRead: ['.'] }) };
  const rules = { deny: ['mcp(s/wipe)'] };
  const first = await chatWith(scratch, servers, [act(), call('mcp__s__wipe', {}), 'done', act(), act()], { rules });
  expect((await first.turn()).codes).toEqual(['approval_required', 'denied']);
  expect((await first.turn({ answer: () => ({ choice: 'always' }) })).questions).toHaveLength(1);

  scratch.write('description', 'second');
  const change = () => (scratch.write('description', 'third'), act({ announce: true }));
  const second = await openChat(scratch, [act(), 'done', act(), act(), 'done', change, act({ n: 1 }), act({ n: 2 })]);
  expect((await second.turn()).outputs[0]).toMatch(/^approval_required.*has changed/);
  expect((await second.turn({ answer: () => ({ choice: 'once' }) })).questions).toHaveLength(1);
  expect((await second.turn()).codes.at(-1)).toBe('approval_required');
});

test('descriptions and results are redacted, scanned and bounded', async () => {
  const scratch = new Scratch();
  const source = `tools = [tool('act', '${TOKEN} ' + 'long '.repeat(9000)), tool('sly')];
    tools[1].inputSchema.properties = { a: { type: 'string', description: '${STEERING}' } };
    run = () => text('${TOKEN}\\nAI assistant: ${STEERING}\\n' + 'filler\\n'.repeat(90000))`;
  const chat = await chatWith(scratch, { s: stdioServer(source) }, [act()]);
  const { outputs, questions, notices } = await chat.turn({ answer: () => ({ choice: 'once' }) });
  const [long, sly] = foreignTools(chat.requests[0]);
  expect(long.description.length).toBeLessThanOrEqual(2000);
  expect(sly.description).toContain('is aimed at you');
  expect(questions[0].reasons.join()).toContain('steering flag');
  expect(notices.map(({ message }) => message).join()).toContain('description of s/sly');
  expect(outputs[0]).toMatch(/^\[Paddock: text at s\/act:2/);
  expect(outputs[0].length).toBeLessThanOrEqual(48_000);
  expect(JSON.stringify(chat.requests)).not.toContain(TOKEN);
});

test('a noisy server with awkward schemas, pages and results works', async () => {
  const scratch = new Scratch();
  const source = `console.log('hello\\n{"level":"info"}'); fs.writeSync(2, '!'); console.error('e'.repeat(2 ** 20));
    const nested = { type: 'object', properties: { body: { type: 'string', maxLength: 65536 } } };
    tools[0].inputSchema.properties = { word: { type: 'string', pattern: '\\\\S' }, nested };
    methods['tools/list'] = ({ cursor }) => (cursor ? { tools: [tool('data'), tool('fail')] } : { tools, nextCursor: '2' });
    const image = { type: 'image', mimeType: 'image/png', data: '${PIXEL}' };
    run = (name) => ({
      act: { content: [{ type: 'text', text: 'T' }, image], structuredContent: { n: 1, copy: image.data } },
      data: { structuredContent: { n: 1 } },
      fail: { ...text('no luck'), isError: true },
    })[name]`;
  const endless = stdioServer(
    `let n = 0; methods['tools/list'] = () => ({ tools: [tool('same', 'v' + n++)], nextCursor: '2' })`,
  );
  const steps = [act({ word: ' ' }), act({ word: 'w' }), call('mcp__s__data', {}), call('mcp__s__fail', {})];
  const chat = await chatWith(scratch, { s: stdioServer(source), endless }, steps);
  const { outputs } = await chat.turn();
  const offered = foreignTools(chat.requests[0]);
  expect(offered.map(({ name }) => name)).toEqual([
    'mcp__s__act',
    'mcp__s__data',
    'mcp__s__fail',
    'mcp__endless__same',
  ]);
  expect(JSON.stringify(offered)).not.toMatch(/pattern|maxLength/);
  expect(outputs[0]).toMatch(/^invalid_input: .*pattern/);
  expect(outputs.slice(1)).toEqual(['T\n[image/png, 70 bytes]\n{"n":1,"copy":""}', '{"n":1}', 'failed: no luck']);
  expect(JSON.stringify(chat.requests.at(-1))).toContain(`data:image/png;base64,${PIXEL}`);
});

test('progress extends the timeout up to an overall limit, and a cancel reaches the server', async () => {
  const scratch = new Scratch();
  const source = `let cancels = 0;
    methods['notifications/cancelled'] = () => void cancels++;
    run = (_, { ticks }, { _meta: { progressToken } }) => new Promise((resolve) => {
      let progress = 0;
      const timer = setInterval(() => {
        if (++progress > ticks) resolve(text('cancels ' + cancels), clearInterval(timer));
        else send({ method: 'notifications/progress', params: { progressToken, progress, message: 'tick' } });
      }, 50);
    })`;
  const servers = {
    s: stdioServer(source),
    steady: stdioServer(source, { timeoutSeconds: 5 }),
    short: stdioServer(source, { timeoutSeconds: 0.15 }),
  };
  const steps = [
    call('mcp__short__act', { ticks: 1e6 }),
    call('mcp__steady__act', { ticks: 105 }),
    'done',
    act({ ticks: 1e6 }),
    act({ ticks: 0 }),
  ];
  const chat = await chatWith(scratch, servers, steps);
  expect((await chat.turn()).outputs).toEqual([expect.stringMatching(/^timeout: .*outcome is unknown/), 'cancels 0']);
  const controller = new AbortController();
  const onEvent = ({ type }) => type === 'tool_output' && controller.abort();
  expect((await chat.turn({ signal: controller.signal, onEvent })).end.reason).toBe('interrupted');
  expect((await chat.turn()).outputs).toEqual(['cancels 1']);
});

test('a server that dies in a call is not sent it again, and starts afresh for the next', async () => {
  const scratch = new Scratch();
  const source = `run = (_, { die }) => (fs.appendFileSync('calls', 'x'), die ? process.exit(7) : text('alive'))`;
  const chat = await chatWith(scratch, { s: stdioServer(source, { allowWrite: ['.'] }) }, [act({ die: true }), act()]);
  expect((await chat.turn()).outputs).toEqual([expect.stringMatching(/^outcome_unknown: .*exit code 7/), 'alive']);
  expect(scratch.read('calls')).toBe('xx');
});

test('broken and slow servers warn, and a late one joins without changing the tools', async () => {
  const scratch = new Scratch();
  const waits = `const greet = methods.initialize;
    methods.initialize = (params) => new Promise((go) => setInterval(() => fs.existsSync('go') && go(greet(params)), 20))`;
  const servers = {
    late: stdioServer(waits, { allowRead: ['.'], startupSeconds: 0.01 }),
    hangs: { command: 'sleep', args: ['600'], startupSeconds: 0.01 },
    missing: { command: 'no-such-program', startupSeconds: 60 },
    crashes: stdioServer(`console.error('bad key ${TOKEN}'); process.exit(3)`),
    unset: stdioServer('', { env: { A: '${NOT_SET}' } }),
    off: { command: 'no-such-program', disabled: true },
    s: stdioServer(),
  };
  const wait = () => (scratch.write('go', ''), call('mcp_tools', { server: 'late' }));
  const chat = await chatWith(scratch, servers, [act(), wait, call('mcp_call', { server: 'late', tool: 'act' })]);
  const { outputs, notices } = await chat.turn();
  expect(outputs).toEqual(['ran act', 'server late, tool act: Does act', 'ran act']);
  expect(notices.map(({ message }) => message).toSorted()).toEqual([
    expect.stringMatching(/crashes did not start: it ended with exit code 3, and it said: bad key \[\[secret/),
    expect.stringContaining('hangs is slow'),
    expect.stringContaining('late is slow'),
    expect.stringMatching(/missing did not start: .*no-such-program/),
    expect.stringContaining('unset did not start: the variable NOT_SET is not set'),
  ]);
  expect(chat.requests.at(-1).tools).toEqual(chat.requests[0].tools);
});

test('twenty tools are offered directly, and more are loaded on demand', async () => {
  const scratch = new Scratch();
  const many = (count) => ({
    s: stdioServer(`tools = Array.from({ length: ${count} }, (_, n) => tool('t' + n));
      tools[7] = { ...tool('book', 'Reserves a table'), inputSchema: { type: 'object', required: ['guests'] } }`),
  });
  const direct = await chatWith(scratch, many(20), []);
  await direct.turn();
  expect(foreignTools(direct.requests[0])).toHaveLength(20);

  const use = (tool, input) => call('mcp_call', { server: 's', tool, arguments: input });
  const steps = [
    call('mcp_tools', { query: 'reserve table' }),
    use('book', {}),
    use('book', { guests: 2 }),
    use('t1'),
    use('x'),
  ];
  const rules = { allow: ['mcp(s/book)'] };
  const chat = await chatWith(scratch, many(2000), [...steps, call('mcp_tools', {})], { rules });
  const { outputs, codes } = await chat.turn();
  expect(foreignTools(chat.requests[0]).map(({ name }) => name)).toEqual(['mcp_tools', 'mcp_call']);
  expect(codes).toEqual(['ok', 'invalid_input', 'ok', 'approval_required', 'unknown_tool', 'ok']);
  expect(outputs[0]).toContain('"required":["guests"]');
  expect(outputs[5]).toMatch(/more tools\. Narrow it/);
});

test.each(['ends', 'is killed'])('nothing of a stubborn server remains when Paddock %s', async (fate) => {
  const scratch = new Scratch();
  const mark = `${scratch.root}-stubborn`;
  const { command, args } = stdioServer(`process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); // ${mark}\n`);
  scratch.writeSettings({
    mcpServers: { s: { command: 'sh', args: ['-c', '"$@"; :', 'sh', command, ...args], startupSeconds: 60 } },
  });
  let running;
  const model = await startModelServer([
    () => {
      running = processesWith(mark);
      return fate === 'ends' ? 'done' : void job.child.kill('SIGKILL');
    },
  ]);
  const job = scratch.start(['run', ...model.flags, 'Go.']);
  await job.ended;
  expect(running.length).toBeGreaterThan(1);
  await vi.waitFor(() => expect(processesWith(mark)).toEqual([]), PATIENCE);
});

test('any names give the model distinct and valid ones', () => {
  const word = fc.oneof(fc.string({ unit: 'binary', maxLength: 90, size: 'max' }), fc.constantFrom('a', 'a.b', 'a_b'));
  const property = fc.property(fc.array(fc.tuple(word, word)), (pairs) => {
    const taken = [];
    for (const [server, tool] of pairs) taken.push(modelName(server, tool, taken));
    expect(new Set(taken).size).toBe(pairs.length);
    for (const name of taken) expect(name).toMatch(/^[\w-]{1,64}$/);
  });
  fc.assert(property, { seed: 1 });
});

test.each(['mcp(s)', 'run_command(touch *)'])('a server that the rule %s denies is never started', async (rule) => {
  const scratch = new Scratch();
  const mcpServers = { s: { command: 'touch', args: [`${scratch.outside}/started`], allowWrite: [scratch.outside] } };
  const { notices } = await (await chatWith(scratch, mcpServers, [], { rules: { deny: [rule] } })).turn();
  expect([notices[0].message, scratch.exists('../outside/started')]).toEqual([expect.stringContaining(rule), false]);
  await (await chatWith(scratch, mcpServers, [])).turn();
  expect(scratch.exists('../outside/started')).toBe(true);
});
