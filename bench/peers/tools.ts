import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { rgPath } from '@vscode/ripgrep';
import { interleave } from '../measure.ts';
import { fileName, markIn } from '../rig.ts';
import { StdioClient } from '../stdio-client.ts';
import { paddockServer, referenceServer } from './programs.ts';
import type { Row } from './row.ts';

const SHORT_PAUSE_MS = 2;
const PAUSE_MS = 20;
const BURST = 10;
const FILES_READ = 19;
const READS = ['read_file', 'read_text_file'] as const;
const BUBBLEWRAP = '--ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-all --die-with-parent --new-session';

export async function spawnAlone(program: string, args: readonly string[], cwd?: string): Promise<void> {
  const child = spawn(program, args, { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
  child.stdout.resume();
  const [code] = await once(child, 'close');
  if (code !== 0) throw new Error(`${program} failed`);
}

type Samples = Pick<Row, 'ours' | 'theirs'>;

/** A tenth as many rounds go first, unmeasured. With a pause, what one leaves running does not slow the other. */
async function pair(rounds: number, ours: () => unknown, theirs: () => unknown, pauseMs = 0): Promise<Samples> {
  const pause = (): unknown => pauseMs > 0 && setTimeout(pauseMs);
  const contenders = { ours, pause, theirs, secondPause: pause };
  await interleave(Math.ceil(rounds / 10), contenders);
  return interleave(rounds, contenders);
}

function inBurst(call: () => Promise<unknown>): () => Promise<void> {
  return async () => {
    for (let count = 0; count < BURST; count++) await call();
  };
}

export async function compareServers(workspace: string): Promise<Row[]> {
  const programs = [paddockServer(), referenceServer(workspace)] as const;
  // Paddock would not search the text that it has just read for secrets again.
  let reading = 0;
  const nextFile = (): object => ({ path: path.join(workspace, fileName(reading++ % FILES_READ)) });
  const starts = programs.map((): number[] => []);
  for (let round = 0; round < 16; round++) {
    for (const [index, program] of programs.entries()) {
      const started = performance.now();
      const client = await new StdioClient(program, workspace).listTools();
      if (round > 0) starts[index]?.push(performance.now() - started);
      // The first round is left out: its call makes Paddock's data folder, where compiled code is kept.
      else await client.call(READS[index] ?? '', nextFile());
      await client.close();
    }
  }
  const paddock = await new StdioClient(programs[0], workspace).listTools();
  const reference = await new StdioClient(programs[1], workspace).listTools();
  const reads = await pair(
    500,
    () => paddock.call(READS[0], nextFile()),
    () => reference.call(READS[1], nextFile()),
    SHORT_PAUSE_MS,
  );
  const bubblewrap = [...BUBBLEWRAP.split(' '), '--bind', workspace, workspace, 'true'];
  const confined = (): Promise<unknown> => paddock.call('run_command', { command: 'true' });
  const bare = (): Promise<unknown> => spawnAlone('bwrap', bubblewrap);
  const commands = await pair(200, confined, bare, PAUSE_MS);
  // Without a pause, Paddock has no time to build the next sandbox beforehand.
  const bursts = await pair(20, inBurst(confined), inBurst(bare), PAUSE_MS);
  await Promise.all([paddock.close(), reference.close()]);

  const [ours = [], theirs = []] = starts;
  return [
    { measure: '`serve`: spawn to `tools/list`, ms', beside: 'server-filesystem', ours, theirs },
    { measure: '`serve`: a small read, ms', beside: 'server-filesystem', ...reads },
    { measure: '`serve`: a confined `true`, ms', beside: 'bare bubblewrap', ...commands },
    { measure: `The same, ${BURST} back to back, ms`, beside: 'bare bubblewrap', ...bursts },
  ];
}

export async function compareSearch(large: string): Promise<Row> {
  const paddock = await new StdioClient(paddockServer(), large).listTools();
  const pattern = markIn(40_000);
  const found = JSON.stringify(await paddock.call('search', { pattern }));
  if (!found.includes(fileName(40_000))) throw new Error('the search found nothing');
  const times = await pair(
    21,
    () => paddock.call('search', { pattern }),
    () => spawnAlone(rgPath, ['--line-number', pattern, '.'], large),
  );
  await paddock.close();
  return { measure: '`serve`: search of 50,000 files, ms', beside: 'ripgrep alone', ...times };
}
