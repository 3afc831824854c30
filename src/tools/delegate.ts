import type { ToolContext } from '../security/gate/tool-context.ts';
import type { Labelled, Tool, ToolOutput } from '../security/gate/tool.ts';
import * as z from 'zod';

export interface Job {
  readonly prompt: string;
  readonly agent?: string;
}

/** `run` is the agent's part. Each call of the subagent passes the gate by itself, so this one has no effect of its own. */
export function delegateTool(run: (job: Job, context: ToolContext) => Promise<ToolOutput>): Tool<Job> {
  return {
    ...DELEGATE,
    description: 'Give a job to a subagent, which sees only the prompt, and get its answer.',

    readOnly: true,
    effects: () => [],
    execute: run,
  };
}

export const DELEGATE = {
  name: 'delegate',
  input: z.object({ prompt: z.string().min(1), agent: z.string().optional() }),
  kind: 'other',
  verbs: ['Delegate', 'delegated'],
  subject: ({ agent, prompt }) => (agent ? `${agent}: ${prompt}` : prompt),
} as const satisfies Labelled & Pick<Tool<Job>, 'input'>;
