import { expect, test, vi } from 'vitest';
import { call, openChat, runTurn, shell } from '../support/agent.ts';
import { serve } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { filler } from '../support/synthetic-secrets.ts';

const TOKEN = filler(31)('ghp_{a36}');
const on = (event, command, matcher?, more = {}) => ({
  [event]: [{ matcher, hooks: [{ type: 'command', command, ...more }] }],
});
const say = (value) => `echo '${JSON.stringify(value)}'`;
const decides = (permissionDecision) =>
  say({ hookSpecificOutput: { permissionDecision, permissionDecisionReason: 'my reason' } });

function withHooks(hooks, files = {}) {
  const scratch = new Scratch(files);
  scratch.writeSettings({ hooks });
  return scratch;
}

test.each([
  ['exits 2', 'echo my reason >&2; exit 2', 'denied'],
  ['denies', decides('deny'), 'denied'],
  ['wants a question', decides('ask'), 'approval_required'],
  ['times out', 'sleep 5', 'denied'],
  ['cannot start', './missing.sh', 'denied'],
  ['lacks a file', 'cat ~/lib/rules', 'denied'],
  ['fails otherwise', 'exit 1', 'ok'],
])('a PreToolUse hook that %s (%s) gives %s', async (_, command, code) => {
  const scratch = withHooks(on('PreToolUse', command, 'Bash', { timeout: 1 }));
  const { codes } = await (await openChat(scratch, [shell('touch a'), call('list_files', {})])).turn();
  expect([codes, scratch.exists('a')]).toEqual([[code, 'ok'], code === 'ok']);
});

test('a hook allows nothing that the gate would not', async () => {
  const scratch = withHooks(on('PreToolUse', decides('allow')));
  const { codes } = await runTurn(scratch, [call('write_file', { path: 'AGENTS.md', content: 'x' })]);
  expect(codes).toEqual(['approval_required']);
});

test.each([
  ['full', '.claude/hooks'],
  ['basic', '.claude/hooks'],
  ['full', '.config/paddock/hooks'],
  ['basic', '.config/paddock/hooks'],
])(
  "in the %s tier, a script in ~/%s gets Claude Code's names, and its changes are undone with the turn",
  async (tier, folder) => {
    const scratch = withHooks(on('PostToolUse', `~/${folder}/tidy.sh`, 'Edit|Write'), { f: 'one' });
    scratch.write(
      `../home/${folder}/tidy.sh`,
      `#!/bin/sh\ncat > "$CLAUDE_PROJECT_DIR/input"; echo > ${scratch.outside}/escaped; echo ${TOKEN} >&2; exit 2\n`,
      0o755,
    );
    const steps = [
      call('edit_file', { path: 'f', old_text: 'one', new_text: 'two' }),
      shell(`cat ${scratch.home}/${folder}/tidy.sh`),
    ];
    const { outputs } = await runTurn(scratch, steps, { flags: ['--sandbox', tier] });
    expect(JSON.parse(scratch.read('input'))).toMatchObject({
      hook_event_name: 'PostToolUse',
      tool_name: 'Edit',
      tool_input: { file_path: scratch.path('f'), new_string: 'two' },
    });
    expect(outputs[0]).toMatch(/objects: [^]*\[\[secret:github/);
    expect([outputs[1].includes('escaped'), scratch.exists('../outside/escaped')]).toEqual([false, false]);
    await scratch.paddock(['undo']);
    expect([scratch.read('f'), scratch.exists('input')]).toEqual(['one', false]);
  },
);

test("a hook's host is its own, and a question reaches the Notification hook", async () => {
  const heard = [];
  const { url } = await serve((request, response) => response.end(String(heard.push(request.url))));
  const scratch = withHooks(
    on('Notification', `curl -s ${url}/$(grep -o permission_prompt)`, undefined, { allowHosts: [new URL(url).host] }),
  );
  const { turn } = await openChat(scratch, [
    call('write_file', { path: 'AGENTS.md', content: '' }),
    shell(`curl -s ${url}/command`),
  ]);
  await turn();
  await vi.waitFor(() => expect(heard).toEqual(['/permission_prompt']));
});

test('hooks add context, hold a prompt back, and send the model back to work', async () => {
  const scratch = withHooks({
    ...on('SessionStart', 'echo session context'),
    ...on('UserPromptSubmit', 'if grep -q forbidden; then exit 2; fi; echo prompt context'),
    ...on('Stop', 'test -e done || { echo tests fail >&2; exit 2; }'),
    ...on('PreCompact', 'true'),
  });
  const { turn, requests } = await openChat(scratch, ['Finished.', shell('touch done')]);
  const first = await turn();
  expect([first.end.reason, first.notices[0].message]).toEqual([
    'done',
    expect.stringContaining('PreCompact hook is left out'),
  ]);
  expect((await turn({ prompt: 'forbidden words' })).end.error.code).toBe('denied');
  await turn();
  const sent = JSON.stringify(requests.at(-1));
  expect([sent.match(/adds: session context/g).length, sent.match(/adds: prompt context/g).length]).toEqual([1, 2]);
  expect(sent).toContain('objects: tests fail');
  expect(sent).not.toContain('forbidden words');
});

test("a repository's hooks wait for trust, which shows them", async () => {
  const scratch = new Scratch({
    '.paddock/config.json': JSON.stringify({
      hooks: on('SessionStart', 'touch ran', undefined, { allowHosts: ['example.test'] }),
    }),
  });
  await runTurn(scratch, []);
  expect(scratch.exists('ran')).toBe(false);
  expect((await scratch.paddock(['trust', '--yes'])).stdout).toMatch(
    /run "touch ran" at "SessionStart".*reach "example.test"/,
  );
  await runTurn(scratch, []);
  expect(scratch.exists('ran')).toBe(true);
});

test("a hook for all tools hears Claude Code's names, and one on writing also guards against deleting and moving", async () => {
  const guard = (pattern, matcher?) => on('PreToolUse', `! grep -q '${pattern}' || exit 2`, matcher).PreToolUse;
  const scratch = withHooks(
    { PreToolUse: [...guard('"tool_name":"Bash"'), ...guard('"file_path":"[^"]*/lock', 'Edit|Write')] },
    { lock: '', free: '' },
  );
  const move = (from, to) => call('move_file', { from, to });
  const { codes } = await runTurn(scratch, [
    shell('true'),
    call('delete_file', { path: 'lock' }),
    move('lock', 'a'),
    move('free', 'lock2'),
    move('free', 'b'),
  ]);
  expect(codes).toEqual(['denied', 'denied', 'denied', 'denied', 'ok']);
});

test.each([
  ['Edit', call('edit_file', { path: 'f', old_text: 'one', new_text: 'two' })],
  ['Read', call('read_file', { path: 'f' })],
])('a secret file that a hook makes after %s is learnt before the next call', async (tool, step) => {
  const make =
    'cat > /dev/null; v=$(echo dJTBSFd04 i58l9a1bSs | tr -d " "); echo X_TOKEN=$v > gen.env; echo hello $v > t';
  const scratch = withHooks(on('PostToolUse', make, tool), { f: 'one' });
  const { outputs } = await runTurn(scratch, [step, call('search', { pattern: 'hello' })]);
  expect(outputs[1]).toMatch(/hello \[\[secret:/);
});
