import { promptOf } from '../prompt.ts';
import type { Command } from 'commander';
import { EXIT, PaddockError, UsageError } from '../../../base/errors.ts';
import { type Frame, asCommand } from '../../../protocol/chat.ts';
import { type EndEvent, NO_USAGE } from '../../../protocol/events.ts';
import { localActor } from '../../../runtime/history.ts';
import { withCheckout } from '../../../runtime/index.ts';
import { attachmentsIn } from '../../../runtime/mentions.ts';
import { describeError } from '../../../runtime/redaction.ts';
import { resolveSettings } from '../access-options.ts';
import { type ChatOptions, addChatOptions, chosenChat, limitsOf } from '../chat-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { outputBacklog, printJson } from '../output.ts';
import { Progress } from '../progress.ts';

const EXIT_CODES = {
  done: EXIT.done,
  limit: EXIT.limit,
  stalled: EXIT.limit,
  interrupted: EXIT.interrupted,
  error: EXIT.failed,
};

interface RunOptions extends ChatOptions {
  readonly json?: boolean;
}

export function define(command: Command): void {
  addChatOptions(command)
    .argument('[prompt...]', 'the task; read from standard input when absent')
    .option('--json', 'print one event a line')
    .action(runAndReport);
}

export async function runAndReport(words: readonly string[], options: RunOptions): Promise<void> {
  // Until the turn has said otherwise, however the program ends.
  process.exitCode = EXIT.failed;
  const progress = new Progress();
  let ended = false;
  const onFrame = (frame: Frame): void => {
    ended ||= frame.type === 'end';
    if (frame.type === 'status') progress.showStatus(frame.status);
    else if (frame.type === 'snapshot' || frame.type === 'prompt' || frame.type === 'rewind') return;
    else if (options.json) printJson(frame);
    else progress.show(frame);
  };
  const { reason, error } = await run(words, options, onFrame).catch((failure: unknown) => {
    if (options.json && !ended) printJson(failedToStart(failure));
    throw failure;
  });
  if (error) throw new PaddockError(error.code, error.message, { hint: error.hint, exitCode: EXIT_CODES[reason] });
  process.exitCode = EXIT_CODES[reason];
}

async function run(words: readonly string[], options: RunOptions, onFrame: (frame: Frame) => void): Promise<EndEvent> {
  const settings = resolveSettings(options);
  const { text: typed, author } = await promptOf(words);
  return withCheckout(settings, async (checkout) => {
    const [command, chosen] = [asCommand(typed), chosenChat(checkout, options)];
    const isFork = command?.name === 'fork';
    if (isFork && !(chosen && command.rest)) {
      throw new UsageError(
        '/fork needs a chat and a message',
        'write: paddock run --continue "/fork try it another way"',
      );
    }
    const text = isFork ? command.rest : typed;
    const chat = checkout.chat(isFork && chosen ? checkout.fork(chosen, localActor('run')) : chosen, {
      isAttended: false,
      mode: options.mode,
    });
    chat.subscribe({ onFrame, backlog: outputBacklog });
    await chat.open();
    const attachments = attachmentsIn(text, chat.settings.scope, author);
    return chat.runTurn({ text, attachments, actor: localActor('run'), limits: limitsOf(options) }, interruptSignal());
  });
}

/** A reader of events can rely on an `end`, even when no turn began. */
function failedToStart(failure: unknown): object {
  return {
    type: 'end',
    reason: 'error',
    error: describeError(failure),
    usage: NO_USAGE,
    steps: 0,
    milliseconds: 0,
    changes: [],
  };
}
