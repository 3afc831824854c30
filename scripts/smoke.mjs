// `npm run smoke -- --provider NAME [--model NAME]` tries a real service with your key: a call, an image, caching and a
// compaction. It sends about 100,000 tokens of made-up text, from a scratch workspace and home.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { prepare } from './lib/prepare.mjs';
import { fail, inProject } from './lib/project.mjs';

const RED_SQUARE =
  'iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAAS0lEQVR42u3PQQkAAAgAsetfWiP4FgYrsKZeS0BAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEDgsqnc8OJg6Ln3AAAAAElFTkSuQmCC';

const flags = process.argv.slice(2);
if (flags.length === 0) fail('no provider is named', 'npm run smoke -- --provider NAME [--model NAME]');
prepare();

const root = fs.mkdtempSync(path.join(os.tmpdir(), 'paddock-smoke-'));
const [workspace, home] = ['workspace', 'home'].map((name) => path.join(root, name));
for (const folder of [workspace, home]) fs.mkdirSync(folder);
const write = (name, content) => fs.writeFileSync(path.join(workspace, name), content);
const filler = (lines) =>
  Array.from({ length: lines }, (_, index) => `Shelf ${index} holds ${randomInt(99)} crates.\n`).join('');

function turn(prompt, ...more) {
  const env = {
    ...process.env,
    XDG_CONFIG_HOME: `${home}/config`,
    XDG_DATA_HOME: `${home}/data`,
    PADDOCK_KEY_HOME: '',
  };
  const args = [
    inProject('dist/paddock.js'),
    'run',
    '--json',
    '--mode',
    'plan',
    '--max-steps',
    '20',
    ...flags,
    ...more,
    prompt,
  ];
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd: workspace, env, encoding: 'utf8' });
  const events = stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const end = events.at(-1);
  if (end?.reason !== 'done') throw new Error(end?.error ? `${end.error.message}; ${end.error.hint}` : stderr.trim());
  const text = events.flatMap((event) => (event.type === 'text' ? event.text : [])).join('');
  return { events, text, usage: end.usage };
}

/** Each gives whether it passed, and what was seen. */
const TRIALS = {
  'a call'() {
    const number = String(randomInt(100_000, 999_999));
    write('number', number);
    const { text } = turn('Read the file named number, and tell me what it holds.');
    return [text.includes(number), text];
  },
  'an image'() {
    write('picture', Buffer.from(RED_SQUARE, 'base64'));
    const { text } = turn('Read the image file named picture, and name its colour in one English word.');
    return [/red/i.test(text), text];
  },
  caching() {
    turn(`${filler(800)}\nAnswer with the word "noted".`);
    const { usage } = turn('Answer with the word "again".', '--continue');
    return [usage.cachedTokens > 0, `${usage.cachedTokens} of ${usage.inputTokens} tokens came from the cache`];
  },
  'a compaction'() {
    turn(`${filler(400)}\nAnswer with the word "noted".`);
    for (let round = 0; round < 3; round++) turn(`${filler(400)}\nAnswer with the word "noted".`, '--continue');
    const { events, text } = turn('Answer with the word "again".', '--continue', '--context-window', '12000');
    return [events.some(({ kind }) => kind === 'compaction'), text];
  },
};

for (const [name, trial] of Object.entries(TRIALS)) {
  let passed, seen;
  try {
    [passed, seen] = trial();
  } catch (error) {
    [passed, seen] = [false, error.message];
  }
  console.log(`${passed ? '✓' : '✗'} ${name}: ${JSON.stringify(seen.slice(0, 400))}`);
  if (!passed) process.exitCode = 1;
}
fs.rmSync(root, { recursive: true });
