import * as z from 'zod';
import { Refusal } from '../base/errors.ts';
import type { ToolContext } from '../security/gate/tool-context.ts';
import { type ToolOutput, defineTool } from '../security/gate/tool.ts';
import type { Job } from '../security/sandbox/job.ts';
import { clipRedacted } from '../security/secrets/compose.ts';
import { commandOutput, commandResult, statusOf, watchJob } from './command-result.ts';

/** A read waits a while for news, so that a model need not poll. */
const WAIT_MS = { read: 5000, write: 1000 };
const QUIET_MS = 150;
const MAX_LISTED_COMMAND_BYTES = 200;
const END_OF_INPUT = '\x04';

export const processTool = defineTool({
  name: 'process',
  description: 'Background commands: list, read new output, write input (\\u0004 ends it), or stop.',
  mcp: { title: 'Manage background commands', openWorldHint: true },
  kind: 'run',
  verbs: ['Process', 'used process'],
  subject: ({ action, id }) => (id ? `${action} ${id}` : action),
  input: z.object({
    action: z.enum(['list', 'read', 'write', 'stop']),
    id: z.string().optional(),
    input: z.string().optional(),
  }),
  output: commandOutput,
  effects: ({ action, input }) => (action === 'write' ? [{ kind: 'input', text: input ?? '' }] : []),
  async execute({ action, id, input }, context) {
    if (action === 'list') return list(context);
    const job = find(id, context);
    if (action === 'write') write(job, input);
    if (action === 'stop') await job.stop();
    else await watchJob(job, context, WAIT_MS[action], QUIET_MS);
    return commandResult(job, context, { id });
  },
});

function list({ processes, redactor }: ToolContext): ToolOutput {
  const lines = [...processes.background].map(([id, job]) => {
    const command = clipRedacted(redactor.text(job.command), MAX_LISTED_COMMAND_BYTES, 'head');
    return `${id} [${job.ending ? statusOf(job) : 'running'}] ${command.replaceAll('\n', ' ')}`;
  });
  const output = lines.join('\n') || 'No background commands.';
  return { text: output, data: { output, exit_code: null, signal: null, truncated: false }, passages: [] };
}

function find(id: string | undefined, { processes }: ToolContext): Job {
  if (id === undefined) throw new Refusal('invalid_input', 'Give the id of the process. The action list shows them.');
  const job = processes.background.get(id);
  if (!job) throw new Refusal('not_found', `There is no process ${id}. The action list shows those that exist.`);
  return job;
}

function write(job: Job, input: string | undefined): void {
  if (input === undefined) throw new Refusal('invalid_input', 'Give the input to write, with its line ending.');
  const closes = input.endsWith(END_OF_INPUT);
  job.write(closes ? input.slice(0, -1) : input);
  if (closes) job.closeInput();
}
