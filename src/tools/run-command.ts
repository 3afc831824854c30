import * as z from 'zod';
import type { ToolContext } from '../security/gate/tool-context.ts';
import { type ToolOutput, defineTool } from '../security/gate/tool.ts';
import type { Job } from '../security/sandbox/job.ts';
import { commandOutput, commandResult, watchJob } from './command-result.ts';

const DEFAULT_TIMEOUT_SECONDS = 120;
const MAX_TIMEOUT_SECONDS = 24 * 60 * 60;
/** Long enough to see a background command fail at once. */
const FIRST_LOOK_MS = 500;

const names = z.array(z.string().min(1)).max(64).optional();

export const runCommand = defineTool({
  name: 'run_command',
  description:
    process.platform === 'win32'
      ? 'Run one line of cmd.exe (Windows; not bash, not PowerShell) in the workspace. Default timeout 120 s. Use background for servers. There is no sandbox: if refused for that, ask with permissions.unconfined.'
      : 'Run bash in the workspace, in a fresh shell. Default timeout 120 s. Use background for servers. If a sandbox denies something you need, ask with permissions.',
  brief: {
    description: process.platform === 'win32' ? 'Run a Windows cmd.exe command.' : 'Run a command in a fresh shell.',
  },
  mcp: { title: 'Run a command', openWorldHint: true },
  kind: 'run',
  verbs: ['Run', 'ran'],
  subject: ({ command }) => command,
  input: z.object({
    command: z.string().min(1),
    timeout_seconds: z.number().positive().max(MAX_TIMEOUT_SECONDS).optional(),
    background: z.boolean().optional(),
    permissions: z
      .object({ read: names, write: names, hosts: names, secrets: names, unconfined: z.boolean().optional() })
      .optional(),
  }),
  output: commandOutput,
  effects: ({ command, permissions }) => [{ kind: 'run', command, permissions }],
  async execute({ command, timeout_seconds: seconds, background }, context) {
    const workspaceAccess = context.mode === 'plan' ? 'read' : 'write';
    const request = { command, workspaceAccess, allowance: context.allowance } as const;
    if (!background) return finish(await context.processes.start(request), context, seconds ?? DEFAULT_TIMEOUT_SECONDS);
    const { id, job } = await context.processes.startInBackground(request);
    await watchJob(job, context, FIRST_LOOK_MS);
    return commandResult(job, context, { id });
  },
});

async function finish(job: Job, context: ToolContext, seconds: number): Promise<ToolOutput> {
  // The time that the user takes over a question does not count.
  for (
    let left = seconds * 1000;
    left > 0;
    left = job.ending || context.signal.aborted ? 0 : await context.takeWaitedMs()
  ) {
    await watchJob(job, context, left);
  }
  if (job.ending) return commandResult(job, context);
  const [code, status] = context.signal.aborted
    ? (['interrupted', 'interrupted, and ended with all its processes'] as const)
    : (['timeout', `timed out after ${seconds} s, and ended. Raise timeout_seconds, or use background`] as const);
  await job.stop();
  return { ...commandResult(job, context, { status }), code };
}
