import fs from 'node:fs';
import { expect, test } from 'vitest';
import { STAY, heldReply, openChatWindow, openWindow } from '../../frontends/terminal/chat-window.ts';
import { call, shell } from '../../support/agent.ts';
import { reply, startModelServer } from '../../support/model-server.ts';
import { CLI, Scratch } from '../../support/scratch.ts';
import { KEY } from '../../support/terminal-window.ts';

const RED = 1;
const GREEN = 2;
const CODE = 'Some **strong** words.\n\n```js\nconst answer = "yes";\n```\n';
const edit = call('edit_file', { path: 'a.txt', old_text: 'before', new_text: 'after' });

/** Runs the chat from a shell script, where `"$@"` stands for it. */
async function fromShell(scratch, script, steps = [], options?) {
  const server = await startModelServer(steps);
  const window = openWindow(scratch, ['bash', '-mc', script, 'bash', process.execPath, CLI, ...server.flags], options);
  await window.idle();
  return window;
}

test('Markdown is laid out while it streams, with coloured code and diffs', async () => {
  const held = heldReply();
  const { window } = await openChatWindow(new Scratch({ 'a.txt': 'before\n' }), [edit, held.step]);
  window.type('go', KEY.enter);
  await held.write(`${CODE}\nAnd more is coming `);
  await window.shows('And more');
  expect(window.screen).toContain('esc stops');
  expect(window.screen).not.toMatch(/\*\*|```/);
  expect(window.cellAt('strong').isBold()).toBeTruthy();
  expect(['"yes"', '- before', '+ after'].map((text) => window.cellAt(text).getFgColor())).toEqual([GREEN, RED, GREEN]);
});

test('with NO_COLOR nothing has a colour', async () => {
  const scratch = new Scratch({ 'a.txt': 'before\n' });
  const { window } = await openChatWindow(scratch, [edit, shell('printf "\\033[31mred"'), CODE], {
    env: { NO_COLOR: '1' },
  });
  await window.send('go');
  expect(window.text).toContain('+ after');
  expect(window.output).not.toMatch(/\x1b\[([\d;]*;)?([349][0-8]|10[0-7])(;[\d;]*)?m/);
});

test('long output is folded, and ctrl+o unfolds it without touching the scrollback', async () => {
  const { window } = await openChatWindow(new Scratch(), [shell('seq 1001 1050')]);
  await window.send('go');
  const folded = window.text;
  expect(folded).toContain('44 earlier lines');
  expect(folded).not.toContain('│ 1001');
  await window.press([KEY.ctrlO, KEY.home], '│ 1001');
  window.type('q');
  await window.idle();
  expect(window.text).toBe(folded);
});

test("the user's scrollback and the chat survive resizing in a turn", async () => {
  const held = heldReply();
  const window = await fromShell(new Scratch(), 'seq -f "mine %g." 100; "$@"', [held.step]);
  window.type('go', KEY.enter, 'a draft');
  for (const [index, columns] of [50, 120, 31, 100].entries()) {
    await held.write(`Paragraph ${index}.\n\nNext ${index}.\n\n`);
    await window.shows(`Next ${index}.`);
    window.resize(columns, Math.floor(columns / 3));
    await window.press([String(index)], 'a draft0123'.slice(0, 8 + index));
  }
  await held.end();
  await window.shows('Done after');
  expect(window.rows.slice(0, 100)).toEqual(Array.from({ length: 100 }, (_, index) => `mine ${index + 1}.`));
  expect(window.text).toMatch(/Paddock.*› go.*Paragraph 0.*Next 0.*Paragraph 1.*Paragraph 2.*Paragraph 3.*Next 3/s);
  expect(window.output).not.toMatch(/\x1b\[[23]J/);
  window.type(KEY.ctrlC);
  await window.leave();
});

test('a resize at rest leaves one editor, and takes no line of the chat', async () => {
  const { window } = await openChatWindow(new Scratch(), ['word '.repeat(600)]);
  await window.send('go');
  await window.press([`${'above '.repeat(14)}${KEY.newLine}caret`], 'caret');
  for (const columns of [45, 110]) {
    window.resize(columns, 30);
    // The status line has room for the tokens only in the wider window.
    await window.until(() => window.screen.includes('↓') === columns > 100);
    expect(['above', 'caret', 'sandbox ·', 'Done after'].map((text) => window.count(text))).toEqual([14, 1, 1, 1]);
  }
});

test('wide characters wrap within a narrow window, and the cursor follows them', async () => {
  const text = '日本語の文章と😀絵文字。'.repeat(6);
  const { window } = await openChatWindow(
    new Scratch(),
    [shell(`echo ${text}`), `${text}\n\n\`\`\`\n${text}\n\`\`\``],
    { columns: 21, rows: 12 },
  );
  await window.press(['漢字😀a'], '漢字😀a');
  expect(window.emulator.buffer.active.cursorX).toBe(2 + 7);
  await window.send('');
  const buffer = window.emulator.buffer.active;
  expect(window.rows.filter((_, row) => buffer.getLine(row).isWrapped)).toEqual([]);
  expect(window.text.replace(/[\s•]/g, '')).toContain(text + text);
});

test('a window of a few cells breaks nothing', async () => {
  const { window, requests } = await openChatWindow(new Scratch(), [
    shell('echo 漢字'),
    `| a | 漢 |\n|-|-|\n| b | c |\n\n- 漢\n  > x\n\n${CODE}`,
  ]);
  window.resize(3, 2);
  window.type('漢字 go', KEY.enter, '/help', KEY.enter, KEY.ctrlO, 'q');
  await window.until(() => requests.length === 2);
  window.resize(80, 24);
  await window.idle();
  expect(await window.leave()).toBe(0);
});

test('no escape sequence from a model, a tool, a file name or a paste reaches the terminal', async () => {
  const hostile =
    '\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\x1b[2J\x1b[8m\x1b[?1000h\x1bP+q\x1b\\\x9b6n\x1b_pi:c\x07\u202e';
  const scratch = new Scratch({ 'data.txt': hostile, [`name${hostile.replaceAll('/', '')}`]: '' });
  const steps = [
    reply({ reasoning: hostile, text: hostile, calls: [['run_command', { command: 'cat data.txt; ls; rm name*' }]] }),
    call('write_file', { path: 'new.txt', content: hostile }),
    call(hostile, { hostile }),
    `[click](https://example.org/real) &#27;[8m\n\n\`\`\`${hostile}\n${hostile}\n\`\`\``,
  ];
  const { window } = await openChatWindow(scratch, steps, { env: { TERM_PROGRAM: 'iTerm.app' } });
  const start = window.output.length;
  window.paste('\x9b6n\u202e');
  await window.send(' go');
  for (const opening of [KEY.ctrlO, `/diff${KEY.enter}`, `/sent${KEY.enter}`]) {
    await window.press([opening], 'q close');
    window.type('q');
    await window.idle();
  }
  const own = /\x1b\[(\?(25|2026|1049)[hl]|\d*[AGHK]|J|>4;2m|(?!8m)[\d;]*m)|\r\n?/g;
  expect(window.output.slice(start).replace(own, '')).not.toMatch(/[\0-\t\v-\x1f\x7f-\x9f\u202e]/);
  expect(window.text).toContain('\\x1b]0;owned\\x07');
  expect(window.text).toContain('click (https://example.org/real)');
});

const CRASH = 'process.on("SIGUSR2", () => { throw new Error("planted"); });';
const signal = (name) => (_window, pid) => process.kill(pid, name);
const ENDINGS = {
  'ctrl+d': [(window) => window.type('q', KEY.ctrlD), 0],
  'ctrl+c twice': [(window) => window.type('q', KEY.ctrlC, KEY.ctrlC), 0],
  '/exit': [(window) => window.type('q/exit', KEY.enter), 0],
  SIGINT: [signal('SIGINT'), 130],
  SIGTERM: [signal('SIGTERM'), 130],
  SIGHUP: [signal('SIGHUP'), 130],
  SIGQUIT: [signal('SIGQUIT'), 130],
  'a crash': [signal('SIGUSR2'), 1],
};

function expectRestored(window, scratch) {
  const { output, emulator } = window;
  expect(scratch.read('../after')).toBe(scratch.read('../before'));
  expect([emulator.buffer.active.type, emulator.modes.bracketedPasteMode]).toEqual(['normal', false]);
  expect(output.lastIndexOf('\x1b[?25h')).toBeGreaterThan(output.lastIndexOf('\x1b[?25l'));
  expect(output.lastIndexOf('\x1b[<u')).toBeGreaterThan(output.lastIndexOf('\x1b[>7u'));
  expect(output.lastIndexOf('\x1b[>4;0m')).toBeGreaterThanOrEqual(output.lastIndexOf('\x1b[>4;2m'));
  expect(window.text).not.toContain('Describe a task');
}

test.each(Object.entries(ENDINGS))(
  'the terminal is restored after %s, in a turn and a page',
  async (_name, [end, code]) => {
    const scratch = new Scratch({
      '../crash.cjs': `${CRASH} require("fs").writeFileSync("../pid", String(process.pid));`,
    });
    const script = 'set +m; stty -g > ../before; "$1" -r ../crash.cjs "${@:2}"; code=$?; stty -g > ../after; ' + STAY;
    const window = await fromShell(scratch, script, [shell('seq 7 7; sleep 600')]);
    await window.begin('go', '│ 7');
    await window.press([KEY.ctrlO], 'Whole chat');
    end(window, Number(scratch.read('../pid')));
    expect(await window.scriptEnded()).toBe(code);
    expectRestored(window, scratch);
  },
);

test('when the window closes, the chat ends and takes its commands with it', async () => {
  const scratch = new Scratch();
  scratch.shell('mkfifo held');
  const { window } = await openChatWindow(scratch, [shell('exec 3> held; seq 7 7; sleep 600')]);
  const released = fs.promises.readFile(scratch.path('held'));
  await window.begin('go', '│ 7');
  window.child.destroy();
  await Promise.all([released, window.exited]);
  const next = await openChatWindow(scratch, [], { flags: ['--continue'] });
  expect(next.window.text).toContain('Stopped after');
});

test('the terminal is restored when the start fails', async () => {
  const scratch = new Scratch();
  const script = `stty -g > ../before; "$@"; code=$?; stty -g > ../after; ${STAY}`;
  const window = openWindow(scratch, ['bash', '-c', script, 'bash', process.execPath, CLI, '--continue']);
  expect(await window.scriptEnded()).toBe(1);
  expect(window.text).toMatch(/error: there is no chat to continue.*\n(.*\n)?hint: /);
  expectRestored(window, scratch);
});

test('ctrl+z hands the terminal to the shell, and fg brings the draft back', async () => {
  const scratch = new Scratch();
  const window = await fromShell(scratch, 'stty -g > ../before; "$@"; stty -g > ../after; echo shell-has-it; read; fg');
  await window.press(['draft', KEY.ctrlZ], 'shell-has-it');
  expectRestored(window, scratch);
  await window.press([KEY.enter], '› draft');
  await window.send('!');
  await window.leave();
});

test('with its output in a pipe, it draws nothing', async () => {
  const server = await startModelServer(['The answer.']);
  const script = `"$@" | cat; "$@" question | cat; code=$?; ${STAY}`;
  const window = openWindow(new Scratch(), [
    'bash',
    '-c',
    script,
    'bash',
    process.execPath,
    CLI,
    'chat',
    ...server.flags,
  ]);
  await window.scriptEnded();
  expect(window.output).toContain('error: the output is not a terminal');
  expect(window.output).toContain('The answer.');
  expect(window.output).not.toContain('\x1b');
});
