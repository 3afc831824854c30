import * as z from 'zod';
import type { ToolContext } from '../security/gate/tool-context.ts';
import type { ToolOutput } from '../security/gate/tool.ts';
import type { Job } from '../security/sandbox/job.ts';

/** Kept free for the exit status and the sandbox's remarks. */
const SHARE_FOR_NOTES = 0.1;

export const commandOutput = z.object({
  output: z.string(),
  exit_code: z.number().nullable(),
  signal: z.string().nullable(),
  truncated: z.boolean(),
  process_id: z.string().optional(),
});

/** What `job` has printed since it was last read, and how it stands. `status` replaces the line that says so. */
export function commandResult(
  job: Job,
  context: ToolContext,
  { id, status }: { id?: string; status?: string } = {},
): ToolOutput {
  const { ending } = job;
  const { text: output, truncated, wasRedrawn } = job.take(Math.floor(context.maxBytes * (1 - SHARE_FOR_NOTES)));
  const remarks = [...job.explain(output), ...(ending?.remarks ?? [])];
  const hasFailed = status !== undefined || (ending !== undefined && ending.exitCode !== 0);
  return {
    text: output,
    notes:
      truncated || wasRedrawn
        ? [`${wasRedrawn ? 'Redrawn lines show their last state. ' : ''}${job.file.pointer()}`]
        : [],
    command: { status: status ?? statusOf(job, id), hasFailed, remarks },
    data: {
      output,
      exit_code: ending?.exitCode ?? null,
      signal: ending?.signal ?? null,
      truncated,
      ...(ending ? {} : { process_id: id }),
    },
    passages: [{ source: job.command, firstLine: 1, text: output }],
  };
}

export function statusOf({ ending }: Job, id?: string): string {
  if (!ending) return `running as process ${id}`;
  return ending.signal ? `ended by ${ending.signal}` : `exit code ${ending.exitCode}`;
}

/**
 * Shows a job's output while waiting for its end, at most `waitMs`. With `quietMs`, it also stops waiting once
 * there is output and no more has come for that long.
 */
export async function watchJob(
  job: Job,
  { signal, progress }: ToolContext,
  waitMs: number,
  quietMs?: number,
): Promise<void> {
  let done = (): void => {};
  const enough = new Promise<void>((resolve) => (done = resolve));
  const limit = setTimeout(done, signal.aborted ? 0 : waitMs);
  let quiet: NodeJS.Timeout | undefined;
  const expectQuiet = (): void => {
    if (quietMs !== undefined) quiet = quiet?.refresh() ?? setTimeout(done, quietMs);
  };
  const stopListening = job.listen((piece) => {
    expectQuiet();
    return progress(piece);
  });
  if (job.hasUnread) expectQuiet();
  signal.addEventListener('abort', done);
  try {
    await Promise.race([job.ended, enough]);
  } finally {
    signal.removeEventListener('abort', done);
    stopListening();
    clearTimeout(limit);
    clearTimeout(quiet);
  }
}
