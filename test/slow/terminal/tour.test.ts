import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, test } from 'vitest';
import { heldReply, openChatWindow, startPaddock } from '../../frontends/terminal/chat-window.ts';
import { call, shell } from '../../support/agent.ts';
import { reply } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { filler } from '../../support/synthetic-secrets.ts';
import { KEY } from '../../support/terminal-window.ts';
import { camera } from './picture.ts';

const CART = `export function total(items, discount) {
  const sum = items.reduce((sum, item) => sum + item.price, 0);
  return sum - discount;
}
`;
const CHECK = `import { total } from './src/cart.js';
if (total([{ price: 5 }], 8) !== 0) throw new Error('negative total');
console.log('ok 1 - a discount never makes the total negative');
`;
const ANSWER = `## What changed

The total is now **never negative**, see [the guide](https://example.org/guide):

\`\`\`js
// A discount larger than the cart gives zero.
const due = Math.max(0, sum - discount, "none".length);
\`\`\`

1. \`total\` clamps its result
2. The price stays as it is
   - and so does the tax

| Case | Before | After |
|---|---|---|
| 5 - 8 | -3 | 0 |

> Refunds are *not* affected.`;

/** In the home folder, so that no picture shows a path of the machine that took it. */
function shop() {
  const scratch = new Scratch();
  scratch.workspace = path.join(scratch.home, 'shop');
  fs.mkdirSync(scratch.workspace);
  scratch.write('src/cart.js', CART);
  scratch.write('check.js', CHECK);
  scratch.write('package.json', '{ "type": "module" }');
  scratch.write('.env', filler(1)('STRIPE_KEY=sk_' + 'live_{a32}\n'));
  return scratch;
}

const fix = call('edit_file', {
  path: 'src/cart.js',
  old_text: 'sum - discount',
  new_text: 'Math.max(0, sum - discount)',
});

test("the README's picture", async () => {
  const shoot = camera();
  const reads = reply({ calls: ['src/cart.js', '.env'].map((path) => ['read_file', { path }]) });
  const steps = [reads, fix, shell('node check.js'), 'Fixed: `total` now stops at **zero**, and the check passes.'];
  const { window } = await openChatWindow(shop(), steps, { columns: 92, rows: 42 });
  await window.send('A large discount makes the total negative. Fix it.');
  shoot('picture', window);
  expect(window.screen).toContain('1 secret hidden from the model');
  expect(window.screen).toContain('exit code 0 · confined');
  expect(window.screen).not.toContain(os.tmpdir());
});

test('every view', async () => {
  const shoot = camera();
  const held = heldReply();
  const steps = [
    reply({ reasoning: 'The discount is subtracted without a floor, so I should clamp it.', calls: fix.calls }),
    shell('seq 30; cat missing.txt'),
    call('read_file', { path: '/etc/passwd' }),
    ANSWER,
    held.step,
  ];
  const { window } = await openChatWindow(shop(), steps, { rows: 44, flags: ['--mode', 'edit'] });
  const view = async (name, keys, text) => {
    window.type(...keys);
    await window.shows(text);
    shoot(name, window);
  };
  await view('01-commands', ['/'], '/undo');
  await view('02-files', [KEY.backspace, 'Fix @car'], 'src/cart.js');
  await view('03-diff-question', [KEY.tab, 'and see @.env ', KEY.enter], 'Make this change?');
  await view('04-command-question', [KEY.enter], 'Run this command?');
  await view('05-no', ['4', KEY.enter], 'instead?');
  await window.press([KEY.escape, '2', KEY.enter], 'Allow this call?');
  await window.press([KEY.enter], 'Done after');
  await window.idle();
  shoot('06-answer', window);
  await view('07-unfolded', [KEY.ctrlO, KEY.home], /Whole chat +\d+ more/);
  await view('08-status', ['q', '/status', KEY.enter], 'Context');
  await view('09-diff', ['/diff', KEY.enter], 'Changes of');
  await view('10-sent', ['q', '/sent', KEY.enter], 'Sent to the model');
  await view('11-undo', ['q', '/undo', KEY.enter], 'Undo this?');
  await window.press([KEY.enter], 'Restored');
  await window.idle();
  await view('12-rewind', ['/rewind', KEY.enter], 'Go back to before');
  await window.press([KEY.escape], 'Describe a task');
  await window.idle();
  await view('13-mode', ['/help', KEY.enter, '/mode', KEY.enter], 'Reads and plans');
  window.type(KEY.escape, 'Explain it', KEY.enter);
  await held.write('The cart adds up **prices**, and then ');
  window.type('Then add a test', KEY.enter, 'And one');
  await view('14-running', [], /prices, and[^]*next: Then add/);
  await held.end();
  await window.until(() => window.count('Done after') === 3);
  await window.idle();
  window.resize(40, 40);
  await window.until(() => !window.screen.includes('% context'));
  await view('15-narrow', [KEY.ctrlC, '/status', KEY.enter], /Chat\s+\w{16}[^/]*\/ for/);

  const first = startPaddock(shop(), []);
  await first.shows('Where is your model?');
  shoot('16-first-run', first);
});
