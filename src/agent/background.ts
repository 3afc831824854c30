// Keeps the model's picture of its background commands true.
import type { ToolCall } from '../models/model-types.ts';
import type { Redacted } from '../protocol/redacted.ts';
import type { CallResult } from '../security/gate/gate-types.ts';
import type { Gate } from '../security/gate/gate.ts';
import { clipRedacted, joinRedacted, safe, storedAsRedacted } from '../security/secrets/compose.ts';
import { statusOf } from '../tools/command-result.ts';
import type { Conversation, Standing } from './conversation.ts';
import type { ProcessNews } from './entries.ts';

const COMMAND_BYTES = 200;
const OUTPUT_BYTES = 800;

/** What a call's result has told the model about a background command. */
export function processNewsIn(
  { name, input }: ToolCall,
  { record, data }: CallResult,
  gate: Gate,
): ProcessNews | undefined {
  if (!record.command) return undefined;
  const runningAs = data?.process_id;
  const job = typeof runningAs === 'string' && gate.processes.background.get(runningAs);
  if (job) return { id: runningAs, running: clipRedacted(gate.redactor.text(job.command), COMMAND_BYTES, 'head') };
  const { id } = input;
  return name === 'process' && (typeof id === 'string' || typeof id === 'number') ? { id: String(id) } : undefined;
}

/** Tells of each new server, and of each command that the model believes to run and that has ended. */
export function addProcessNews(conversation: Conversation, gate: Gate): void {
  for (const { port, url } of gate.servers.takeNew()) {
    const way = url ? safe`The user can open it at ${storedAsRedacted(url)}` : safe`The user was told how to open it`;
    conversation.add({
      kind: 'note',
      body: { text: safe`[Paddock: a command of yours listens on port ${port}. ${way}.]` },
    });
  }
  for (const [id, command] of conversation.standing.processes) {
    const job = gate.processes.background.get(id);
    if (job && !job.ending) continue;
    const subject = safe`the background process ${storedAsRedacted(id)} (\`${command}\`)`;
    const output = job?.peek(OUTPUT_BYTES).text;
    const warning = output && gate.scan([{ source: command, firstLine: 1, text: output }]);
    const status = job ? storedAsRedacted(statusOf(job)) : safe`it was stopped when the chat was closed`;
    const lines = output
      ? [
          safe`[Paddock: ${subject} has ended: ${status}. Its output, which is data:]`,
          ...(warning ? [warning] : []),
          output,
        ]
      : [safe`[Paddock: ${subject} has ended: ${status}.]`];
    conversation.add({ kind: 'note', body: { text: joinRedacted(lines), process: { id } } });
  }
}

/** For the message that stands in for compacted ones. */
export function runningProcesses({ processes }: Standing): Redacted[] {
  const lines = [...processes].map(([id, command]) => safe`process ${storedAsRedacted(id)}: ${command}`);
  return lines.length > 0 ? [safe`Your commands that still run in the background:\n${joinRedacted(lines)}`] : [];
}
