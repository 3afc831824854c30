// Through the real agent: what leaves it, and what comes back.
import { startModelServer } from '../../support/model-server.ts';
import { describe, expect, test, vi } from 'vitest';
import { call, openChat, runTurn, shell } from '../../support/agent.ts';
import { chunk, eventStream, failure, reply } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { filler, masked, shows } from '../../support/synthetic-secrets.ts';

const fill = filler(8);
const newToken = () => fill('ghp_{a36}');
const read = (path) => call('read_file', { path });
const placeholderIn = (text) => /\[\[secret:[\w-]+:\w+\]\]/.exec(text)[0];
const leaked = (secrets, ...exits) =>
  Object.keys(secrets).filter((name) => shows(JSON.stringify(exits), secrets[name]));

describe('no secret leaves', () => {
  test('by a request, an event, standard error, the timeline or an export', async () => {
    const secrets = {
      prompt: newToken(),
      rules: newToken(),
      nestedRules: newToken(),
      source: newToken(),
      fileName: newToken(),
      reply: newToken(),
      reasoning: newToken(),
      argument: newToken(),
      check: newToken(),
      deepFile: fill('{a24}'),
      variable: fill('{a24}'),
      providerKey: fill('{a24}'),
    };
    const scratch = new Scratch({
      'AGENTS.md': `Deploy with ${secrets.rules}`,
      'api/AGENTS.md': `Test with ${secrets.nestedRules}`,
      'api/app.js': `send("${secrets.source}");\n`,
      'api/.env': `SIGNING_SECRET=${secrets.deepFile}\n`,
      [secrets.fileName]: '',
      notes: `${secrets.providerKey}\n`,
      check: secrets.check,
    });
    const steps = [
      shell('cut -d= -f2 api/.env | tee /dev/stderr | base64; echo $CI_TOKEN; cat notes'),
      reply({
        reasoning: `Hm, ${secrets.reasoning}`,
        text: secrets.reply.match(/.{1,5}/g),
        calls: [
          ['read_file', { path: 'api/app.js' }],
          ['search', { pattern: 'send' }],
          ['list_files', {}],
          ['read_file', { path: `missing/${secrets.argument}` }],
          ['edit_file', { path: 'api/app.js', old_text: 'send("ghp");', new_text: '' }],
          ['edit_file', { path: 'api/app.js', old_text: 'send(', new_text: 'post(' }],
        ],
      }),
      'Finished.',
      shell('touch passed'),
    ];
    const run = await runTurn(scratch, steps, {
      prompt: `Use ${secrets.prompt}`,
      flags: ['--allow-env', 'CI_TOKEN', '--until', 'cat check; test -e passed'],
      env: { CI_TOKEN: secrets.variable, PADDOCK_API_KEY: secrets.providerKey },
    });
    expect(run.codes.slice(0, 7)).toEqual(['ok', 'ok', 'ok', 'ok', 'not_found', 'no_match', 'ok']);
    expect(run.end.reason).toBe('done');
    const views = await Promise.all(
      [['log', 'export'], ['chats', 'export', run.events[0].chat], ['diff']].map((args) => scratch.paddock(args)),
    );
    expect(views.map(({ code }) => code)).toEqual([0, 0, 0]);
    expect(leaked(secrets, run.requests, run.stdout, run.stderr, views)).toEqual([]);
    expect(JSON.stringify(run.requests)).not.toContain(btoa(secrets.deepFile).slice(0, 16));
  });

  test("by a provider's error, or a usage error", async () => {
    const secrets = { key: fill('{a24}'), flag: newToken() };
    const scratch = new Scratch();
    const [run, usage] = await Promise.all([
      runTurn(scratch, [failure(401, `Wrong key ${secrets.key}`)], { env: { PADDOCK_API_KEY: secrets.key } }),
      scratch.paddock(['run', '--mode', secrets.flag, 'Hello']),
    ]);
    expect([run.end.reason, usage.code]).toEqual(['error', 2]);
    expect(leaked(secrets, run.stdout, run.stderr, usage)).toEqual([]);
  });

  test('by an MCP result', async () => {
    const secrets = { token: newToken() };
    const { child, output } = new Scratch(secrets).start(['serve', '--allow-local-access'], { input: null });
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const clientInfo = { name: 'test', version: '1' };
    send({ id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } });
    send({ method: 'notifications/initialized' });
    send({ id: 2, method: 'tools/call', params: { name: 'read_file', arguments: { path: 'token' } } });
    await vi.waitFor(() => expect(masked(output.stdout)).toMatch(/"structuredContent":.*"text":"#".*\n/), 60_000);
    expect(leaked(secrets, output)).toEqual([]);
  });

  test('by a summary', async () => {
    const secrets = { summary: newToken(), file: newToken() };
    const scratch = new Scratch({ a: secrets.file });
    const chat = await openChat(scratch, [read('a')], {}, { serverOptions: { summary: `Saw ${secrets.summary}` } });
    await chat.turn();
    await chat.send('/compact', 'compact');
    await chat.turn();
    expect(masked(JSON.stringify(chat.requests.at(-1)))).toContain('Saw #');
    expect(leaked(secrets, chat.requests, chat.server.summaryRequests)).toEqual([]);
  });

  test('by output that is cut short, written slowly, or read in parts from the background', async () => {
    const secrets = { token: newToken() };
    const slowly = 'head -c 20 token; sleep 0.2; tail -c +21 token';
    const steps = [
      shell('yes "$(cat token)" | head -n 3000'),
      shell(slowly),
      shell('head -c 20 token; read line; tail -c +21 token', { background: true }),
      call('process', { action: 'write', id: '1', input: '\n' }),
    ];
    const chat = await openChat(new Scratch(secrets), steps);
    const { codes, events } = await chat.turn();
    expect(codes).toEqual(['ok', 'ok', 'ok', 'ok']);
    expect(leaked(secrets, chat.requests, events)).toEqual([]);
  });

  test('by a prompt that quotes a secret file', async () => {
    const secrets = { password: fill('{a24}') };
    const chat = await openChat(new Scratch({ '.env': `DB_PASSWORD=${secrets.password}` }));
    await chat.turn({ prompt: `Why is ${secrets.password} refused?` });
    expect(leaked(secrets, chat.requests)).toEqual([]);
  });

  test('by the command that creates its file', async () => {
    const scratch = new Scratch();
    const chat = await openChat(scratch, [
      shell('echo API_KEY=$(od -An -N16 -tx1 /dev/urandom | tr -d " ") > .env'),
      shell('cut -d= -f2 .env'),
    ]);
    expect(masked((await chat.turn()).outputs[1])).toMatch(/^#\n/);
  });
});

test('signed reasoning goes back to its provider unchanged, and is shown redacted', async () => {
  const token = newToken();
  const signed = [{ type: 'reasoning.text', index: 0, text: `Try ${token}`, signature: 'S' }];
  const think = (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const pieces = [chunk({ reasoning: `Try ${token}`, reasoning_details: signed }), chunk({ content: 'Hm.' }, 'stop')];
    response.end(eventStream(...pieces, '[DONE]'));
  };
  const chat = await openChat(new Scratch(), [think]);
  const { events } = await chat.turn();
  await chat.turn();
  const { reasoning_details: returned, ...rest } = chat.requests[1].messages[2];
  const shown = events.filter(({ type }) => type === 'reasoning').map(({ text }) => text);
  expect([returned, masked(shown.join(''))]).toEqual([signed, 'Try #']);
  expect(leaked({ token }, events, rest)).toEqual([]);
});

describe('a placeholder', () => {
  test('goes back to its file after a resume, and is another in another chat', async () => {
    const token = newToken();
    const scratch = new Scratch({ 'app.js': `old("${token}");\n` });
    const first = await openChat(scratch, [read('app.js')]);
    const placeholder = placeholderIn((await first.turn()).outputs[0]);
    await first.close();
    // The file no longer holds the value, so only the stored chat knows it.
    scratch.write('app.js', 'old();\n');
    const edit = call('edit_file', { path: 'app.js', old_text: 'old()', new_text: `renamed("${placeholder}")` });
    const resumed = await openChat(scratch, [edit, read('app.js')], {}, { resume: first.live.id });
    expect((await resumed.turn()).outputs[1]).toBe(`renamed("${placeholder}");\n`);
    expect(scratch.read('app.js')).toBe(`renamed("${token}");\n`);

    const other = await (
      await openChat(scratch, [read('app.js'), call('write_file', { path: 'b', content: placeholder })])
    ).turn();
    expect([other.outputs[0].includes(placeholder), other.codes[1]]).toEqual([false, 'placeholder']);
  });

  test('asks before it goes to another file, even in bypass mode, and is refused in a command or a URL', async () => {
    const token = newToken();
    const scratch = new Scratch({ 'app.js': token });
    const using = (make) => (body) => make(placeholderIn(JSON.stringify(body.messages.slice(1))));
    const write = (path) => using((content) => call('write_file', { path, content }));
    const steps = [
      read('app.js'),
      write('public.txt'),
      write('.env'),
      using((placeholder) => shell(`echo ${placeholder} > copy`)),
      using((placeholder) => call('fetch_url', { url: `http://127.0.0.1:1/${placeholder}` })),
    ];
    const chat = await openChat(scratch, steps, { mode: 'bypass' });
    const { codes, questions } = await chat.turn({
      answer: ({ subject }) => ({ choice: subject.text.includes('.env') ? 'once' : 'no' }),
    });
    expect(codes).toEqual(['ok', 'denied', 'ok', 'placeholder', 'placeholder']);
    expect([questions.length, scratch.exists('public.txt'), scratch.exists('copy')]).toEqual([2, false, false]);
    expect(scratch.read('.env')).toBe(token);
  });
});

test('a credential on its way to disk is flagged first, approved unmasked, and written as it is', async () => {
  const [written, echoed] = [newToken(), newToken()];
  const scratch = new Scratch();
  const steps = [call('write_file', { path: 'a.py', content: `t = "${written}"\n` }), shell(`echo ${echoed} > b.txt`)];
  const chat = await openChat(scratch, steps, { mode: 'edit' });
  const filesAtNotice = [];
  const { questions, events } = await chat.turn({
    answer: () => ({ choice: 'once' }),
    onEvent: ({ kind }) =>
      kind === 'secret' && filesAtNotice.push(['a.py', 'b.txt'].filter((name) => scratch.exists(name))),
  });
  expect(filesAtNotice).toEqual([[], ['a.py']]);
  expect(questions.map(({ subject }) => subject.text)).toEqual([
    expect.stringContaining(written),
    `echo ${echoed} > b.txt`,
  ]);
  expect([scratch.read('a.py'), scratch.read('b.txt')]).toEqual([`t = "${written}"\n`, `${echoed}\n`]);
  expect(leaked({ written, echoed }, events, chat.requests)).toEqual([]);
});

test("a passphrase of plain words from a subfolder's secret file is hidden in the first message", async () => {
  const words = ['correct', 'horse', 'battery', 'staple'].join(' ');
  const scratch = new Scratch({ 'api/.env': `WALLET_PASSWORD="${words}"\n` });
  const server = await startModelServer([]);
  await scratch.paddock(['run', `why is ${words} refused`, ...server.flags]);
  expect(JSON.stringify(server.requests)).toMatch(/why is \[\[secret:.*refused/);
});
