import type { Actor } from '../../protocol/questions.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import type { Gate } from '../../security/gate/gate.ts';
import type { Timeline } from '../../store/store-types.ts';
import { statusOf } from '../../tools/command-result.ts';

export interface BackgroundProcess {
  readonly id: string;
  readonly command: Redacted;
  readonly running: boolean;
  /** `running`, or how it ended. */
  readonly status: string;
  output(maxBytes: number): Redacted;
  stop(actor: Actor): Promise<void>;
}

/** A chat's background commands, oldest first. */
export function backgroundProcesses(gate: Gate, timeline: Timeline, chat: string | undefined): BackgroundProcess[] {
  return [...gate.processes.background].map(([id, job]) => ({
    id,
    command: gate.redactor.text(job.command),
    running: !job.ending,
    status: job.ending ? statusOf(job) : 'running',
    output: (maxBytes) => job.peek(maxBytes).text,
    async stop(actor) {
      timeline.append(actor, { kind: 'note', text: `stopped process ${id}` }, chat);
      await job.stop();
    },
  }));
}
