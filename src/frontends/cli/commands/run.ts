import fs from 'node:fs';
import type { Command } from 'commander';
import { NO_USAGE } from '../../../agent/dialogue.ts';
import { latestChat, openSession } from '../../../agent/index.ts';
import { EXIT, PaddockError, UsageError, messageOf } from '../../../base/errors.ts';
import { decodeText } from '../../../base/small-file.ts';
import { readUpTo } from '../../../base/streams.ts';
import { formatBytes } from '../../../base/wording.ts';
import type { Emit, EndEvent } from '../../../protocol/events.ts';
import { askNobody } from '../../../protocol/questions.ts';
import { createRedactor } from '../../../security/secrets/index.ts';
import { openStore } from '../../../store/index.ts';
import { localActor } from '../../../store/local-actor.ts';
import { resolveSettings } from '../access-options.ts';
import { type ChatOptions, addChatOptions } from '../chat-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { inform, printJson } from '../output.ts';
import { Progress } from '../progress.ts';

const MAX_PROMPT_BYTES = 8 * 1024 * 1024;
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
  const progress = new Progress();
  let ended = false;
  const emit: Emit = (event) => {
    ended ||= event.type === 'end';
    if (options.json) printJson(event);
    else progress.show(event);
  };
  const { reason, error } = await run(words, options, emit).catch((failure: unknown) => {
    if (options.json && !ended) emit(failedToStart(failure));
    throw failure;
  });
  if (error) throw new PaddockError(error.code, error.message, { hint: error.hint, exitCode: EXIT_CODES[reason] });
  process.exitCode = EXIT_CODES[reason];
}

async function run(words: readonly string[], options: RunOptions, emit: Emit): Promise<EndEvent> {
  const settings = resolveSettings(options);
  const prompt = words.length > 0 ? words.join(' ') : await readPrompt();
  if (prompt.trim() === '') throw noPrompt();
  if (words.length > 0 && hasRedirectedInput()) inform('! Standard input is not read when a prompt is given.');
  const store = await openStore({ folders: settings.scope.folders, environment: settings.environment });
  try {
    const resume = options.continue ? latestChat(store, settings.scope.workspace) : options.resume;
    const session = await openSession({ settings, store, resume, onStartup: inform });
    try {
      return await session.runTurn({
        ...options,
        prompt,
        emit,
        actor: localActor('run'),
        ask: askNobody,
        signal: interruptSignal(),
      });
    } finally {
      await session.close();
    }
  } finally {
    store.close();
  }
}

async function readPrompt(): Promise<string> {
  if (process.stdin.isTTY) throw noPrompt();
  const { body, whole } = await readUpTo(process.stdin, MAX_PROMPT_BYTES);
  if (!whole) {
    throw new UsageError(
      `the prompt is larger than ${formatBytes(MAX_PROMPT_BYTES)}`,
      'put the text in a file in the workspace, and name that',
    );
  }
  return decodeText(body);
}

/** Reading it unasked could wait for ever on a pipe that a script merely left open. */
function hasRedirectedInput(): boolean {
  // Windows cannot examine every kind of standard input.
  if (process.platform === 'win32') return false;
  const input = fs.fstatSync(0);
  return input.isFIFO() || (input.isFile() && input.size > 0);
}

function noPrompt(): UsageError {
  return new UsageError('the prompt is empty', 'say what to do: paddock run "fix the failing test"');
}

/** A reader of events can rely on an `end`, even when no turn began. */
function failedToStart(failure: unknown): EndEvent {
  const redactor = createRedactor();
  redactor.learnEnvironment(process.env);
  const error = {
    code: failure instanceof PaddockError ? failure.code : 'failed',
    message: redactor.text(messageOf(failure)),
  };
  return {
    type: 'end',
    reason: 'error',
    error,
    usage: NO_USAGE,
    steps: 0,
    milliseconds: 0,
    changes: redactor.value([]),
  };
}
