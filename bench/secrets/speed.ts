import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createRedactor } from '../../src/security/secrets/index.ts';
import type { Redactor } from '../../src/security/secrets/redactor-types.ts';
import { filler } from '../../test/support/synthetic-secrets.ts';
import { median, printTable, summary } from '../measure.ts';
import { HOSTILE } from './cases.ts';
import { PADDOCK } from './scanners.ts';

const MB = 1_000_000;
const PIECE = 64 * 1024;
const fill = filler(1);

/** As `interleave`, but in milliseconds of the processor, which other programs on the machine disturb less. */
function processorTimes<Name extends string>(
  rounds: number,
  jobs: Record<Name, () => unknown>,
): Record<Name, number[]> {
  const names = Object.keys(jobs) as Name[];
  const times = Object.fromEntries(names.map((name) => [name, [] as number[]])) as Record<Name, number[]>;
  for (const name of Array.from({ length: rounds }, () => names).flat()) {
    const before = process.cpuUsage();
    jobs[name]();
    const { user, system } = process.cpuUsage(before);
    times[name].push((user + system) / 1000);
  }
  return times;
}

function taughtRedactor(): Redactor {
  const redactor = createRedactor();
  for (let count = 0; count < 50; count++) redactor.learn(fill('{a32}'), 'credential');
  return redactor;
}

/** Decoded one by one, as a pipe delivers them. */
function piecesOf(text: string): string[] {
  const bytes = Buffer.from(text);
  return Array.from({ length: Math.ceil(bytes.length / PIECE) }, (_, index) =>
    bytes.toString('utf8', index * PIECE, (index + 1) * PIECE),
  );
}

function streamThrough(redactor: Redactor, pieces: readonly string[]): void {
  const stream = redactor.stream();
  for (const piece of pieces) stream.push(piece);
  stream.end();
}

export function measureThroughput(sources: readonly string[]): void {
  const bytes = sources.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  const redactor = taughtRedactor();
  const pieces = piecesOf(sources.join('\n'));
  const times = processorTimes(7, {
    'A file at a time': () => sources.forEach((text) => redactor.text(text)),
    'One stream': () => streamThrough(redactor, pieces),
  });
  const rates = (milliseconds: readonly number[]): number[] => milliseconds.map((time) => bytes / 1000 / time);
  printTable([
    ['The redactor, with 50 taught values', 'MB/s'],
    ...Object.entries(times).map(([name, each]) => [name, summary(rates(each), 0)]),
  ]);
  const asTokens = (unit: string): string[] => unit.repeat(10_000).match(/.{1,4}/g) ?? [];
  const [words, oneWord] = [asTokens('some plain words '), asTokens('some_plain_words_')];
  const replies = processorTimes(3, {
    words: () => streamThrough(redactor, words),
    oneWord: () => streamThrough(redactor, oneWord),
  });
  const ratio = (median(replies.oneWord) / median(replies.words)).toFixed(2);
  printTable([
    ['A reply in pieces of four characters', 'Time, over that of words'],
    ['Without spaces', ratio],
  ]);
}

export function measureHostileInput(): void {
  const rows = [];
  for (const [name, unit] of Object.entries(HOSTILE)) {
    const [short = '', long = ''] = [MB / 4, MB].map((size) => Buffer.alloc(size, unit).toString());
    const redactor = taughtRedactor();
    const times = processorTimes(3, {
      short: () => redactor.text(short),
      long: () => redactor.text(long),
      shortStream: () => streamThrough(redactor, piecesOf(short)),
      longStream: () => streamThrough(redactor, piecesOf(long)),
    });
    const cells = (quarter: number[], whole: number[]): string[] => [
      median(whole).toFixed(0),
      (median(whole) / median(quarter)).toFixed(1),
    ];
    rows.push([name, ...cells(times.short, times.long), ...cells(times.shortStream, times.longStream)]);
  }
  printTable([['Hostile input', 'ms for 1 MB', 'Time for 4× the text', 'As a stream, ms', 'Time for 4×'], ...rows]);
}

/** Real source with a new secret in every piece, so that what the redactor remembers is part of the measure. */
export async function measureLongStream(sources: readonly string[]): Promise<void> {
  const source = Buffer.from(sources.join('\n'));
  const child = spawn(process.execPath, [PADDOCK, 'redact'], { stdio: ['pipe', 'ignore', 'inherit'] });
  const rows = [];
  let sent = 0;
  for (const goal of [100, 250, 500, 1000]) {
    for (; sent < goal * MB; sent += PIECE) {
      const start = sent % (source.length - PIECE);
      child.stdin.write(fill(' ghp_{a36} '));
      if (!child.stdin.write(source.subarray(start, start + PIECE))) await once(child.stdin, 'drain');
    }
    const peak = /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1];
    rows.push([goal, Math.round(Number(peak) / 1024)]);
  }
  child.stdin.end();
  await once(child, 'close');
  printTable([['`paddock redact`, MB so far', 'Peak memory, MiB'], ...rows]);
}
