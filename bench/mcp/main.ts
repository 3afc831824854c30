// `paddock serve`, with all guards on, beside server-filesystem and Desktop Commander.
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { interleave, median, printTable, summary } from '../measure.ts';
import { CLI, environmentIn, makeFolder } from '../rig.ts';
import { StdioClient } from '../stdio-client.ts';

const STARTS = Number(process.argv[2] ?? 15);
const READS = 1000;
/** Desktop Commander starts helper processes as it serves, which disturbs the others' times, so it goes last. */
const READS_ALONE = 30;
const EDITS = 50;

interface Contender {
  readonly name: string;
  readonly args: readonly string[];
  read(file: string): [string, object];
  edit(file: string, from: string, to: string): [string, object];
}

const workspace = makeFolder();
const peer = (name: string): string =>
  path.join(process.env.PADDOCK_TEST_CACHE ?? '', 'mcp-bench/node_modules', name, 'dist/index.js');
const CONTENDERS: readonly Contender[] = [
  {
    name: 'Paddock',
    args: [CLI, 'serve', '--allow-local-access'],
    read: (file) => ['read_file', { path: file }],
    edit: (file, from, to) => ['edit_file', { path: file, old_text: from, new_text: to }],
  },
  {
    name: 'server-filesystem',
    args: [peer('@modelcontextprotocol/server-filesystem'), workspace],
    read: (file) => ['read_text_file', { path: file }],
    edit: (file, from, to) => ['edit_file', { path: file, edits: [{ oldText: from, newText: to }] }],
  },
  {
    name: 'Desktop Commander',
    args: [peer('@wonderwhy-er/desktop-commander'), '--no-onboarding'],
    read: (file) => ['read_file', { path: file }],
    edit: (file, from, to) => ['edit_block', { file_path: file, old_string: from, new_string: to }],
  },
];

const small = path.join(workspace, 'small.js');
const source = Array.from({ length: 25 }, (_, line) => `export const value${line} = compute(${line}, 'text');\n`);
fs.writeFileSync(small, source.join(''));

function start({ args }: Contender): Promise<StdioClient> {
  const env = { ...environmentIn(os.homedir()), DESKTOP_COMMANDER_DISABLE_TELEMETRY: '1' };
  return new StdioClient({ argv: [process.execPath, ...args], env }, workspace).listTools();
}

async function stop({ child }: StdioClient): Promise<void> {
  child.kill();
  await once(child, 'exit');
}

async function read(client: StdioClient, contender: Contender): Promise<void> {
  const answer = JSON.stringify(await client.call(...contender.read(small)));
  if (!answer.includes('value24')) throw new Error(`${contender.name} did not read the file: ${answer}`);
}

async function timeStart(contender: Contender): Promise<{ listed: number; firstRead: number }> {
  const began = performance.now();
  const client = await start(contender);
  const listed = performance.now() - began;
  await read(client, contender);
  const firstRead = performance.now() - began;
  await stop(client);
  return { listed, firstRead };
}

async function landedEdits(client: StdioClient, contender: Contender): Promise<number> {
  const file = path.join(workspace, 'edited.txt');
  const numbers = Array.from({ length: EDITS }, (_, index) => index);
  fs.writeFileSync(file, numbers.map((number) => `<${number}>\n`).join(''));
  await Promise.allSettled(numbers.map((number) => client.call(...contender.edit(file, `<${number}>`, `(${number})`))));
  const text = fs.readFileSync(file, 'utf8');
  return numbers.filter((number) => text.includes(`(${number})`)).length;
}

// The first start of each makes its settings, and fills the disk cache.
const entries = [];
for (const contender of CONTENDERS) {
  await timeStart(contender);
  entries.push({ contender, listed: [] as number[], firstRead: [] as number[] });
}
for (let round = 0; round < STARTS; round++) {
  for (const entry of entries) {
    const { listed, firstRead } = await timeStart(entry.contender);
    entry.listed.push(listed);
    entry.firstRead.push(firstRead);
  }
}

const running = await Promise.all(entries.map(async (entry) => ({ ...entry, client: await start(entry.contender) })));
const readers = running.map(({ contender, client }) => [contender.name, () => read(client, contender)] as const);
const reads = {
  ...(await interleave(READS, Object.fromEntries(readers.slice(0, 2)))),
  ...(await interleave(READS_ALONE, Object.fromEntries(readers.slice(2)))),
};
const rows = [];
for (const { contender, client, listed, firstRead } of running) {
  const landed = `${await landedEdits(client, contender)} of ${EDITS}`;
  rows.push([
    contender.name,
    summary(listed, 0),
    summary(firstRead, 0),
    summary(reads[contender.name] ?? [], 2),
    landed,
  ]);
  await stop(client);
}

printTable([
  ['Server', 'Spawn to tools/list, ms', 'Spawn to first read, ms', 'Small read, ms', 'Edits landed'],
  ...rows,
]);
const [ours, ...peers] = running.map(({ listed }) => median(listed));
const readRatio = median(reads.Paddock ?? []) / median(reads['server-filesystem'] ?? []);
console.log(`Start: ${((ours ?? Number.NaN) / Math.min(...peers)).toFixed(2)} of the faster peer's`);
console.log(`Small read: ${readRatio.toFixed(2)} of server-filesystem's`);
console.log(`Load average: ${os.loadavg()[0]?.toFixed(1)}`);
