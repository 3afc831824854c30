import { randomUUID } from 'node:crypto';
import { EXIT, PaddockError } from '../base/errors.ts';
import { counted } from '../base/wording.ts';
import type { Reply } from '../models/model-types.ts';
import type { TurnLimits } from '../protocol/chat.ts';
import { DEFAULT_MAX_STEPS } from '../protocol/choices.ts';
import type { Usage } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { textOf } from '../security/gate/present.ts';
import { safe } from '../security/secrets/compose.ts';
import { type CallSetting, runCalls } from './calls.ts';
import { compact, isOverflow } from './compaction.ts';
import { type Dialogue, addUsage } from './dialogue.ts';
import { modeNote } from './prompt.ts';
import { ReplyStream } from './reply-stream.ts';
import { type Attempt, StallDetector } from './stall.ts';

export interface Turn extends TurnLimits, CallSetting {
  /** Adds what the user has written since the last step. */
  takeMessages(): Promise<void>;
  /** Kept up to date as the turn goes, so that it is right however the turn ends. */
  readonly tally: { steps: number; usage: Usage };
}

/** Runs steps until the model is done. Every other ending is thrown. */
export async function runLoop(turn: Turn): Promise<void> {
  const stall = new StallDetector();
  for (;;) {
    checkCeilings(turn);
    await turn.takeMessages();
    const reply = await nextReply(turn);
    const attempts = reply.calls.length > 0 ? await runCalls(reply.calls, turn) : await reasonToGoOn(reply, turn);
    turn.callOptions.signal.throwIfAborted();
    if (attempts.length === 0) return;
    const verdict = stall.observe(attempts);
    if (verdict === 'stop') throw stalled();
    if (verdict === 'nudge') nudge(turn);
  }
}

function checkCeilings({ tally, maxSteps = DEFAULT_MAX_STEPS, tokenBudget = Infinity }: Turn): void {
  if (tally.steps >= maxSteps) throw limitReached(counted(maxSteps, 'step'), '--max-steps');
  if (tally.usage.inputTokens + tally.usage.outputTokens >= tokenBudget) {
    throw limitReached(counted(tokenBudget, 'token'), '--token-budget');
  }
}

export function limitReached(amount: string, flag: string): PaddockError {
  const hint = `go on with \`paddock run --continue\`, or raise ${flag}`;
  return new PaddockError('limit', `the turn reached its ceiling of ${amount}`, { hint, exitCode: EXIT.limit });
}

function stalled(): PaddockError {
  const hint = 'give it more to go on with `paddock run --continue`, or try a stronger model';
  return new PaddockError('stalled', 'the model kept repeating itself, even after a nudge', {
    hint,
    exitCode: EXIT.limit,
  });
}

function nudge(turn: Turn): void {
  note(
    turn,
    safe`[Paddock: you are repeating steps and getting the same results. Try something different, or stop and say what blocks you.]`,
  );
  turn.emit({
    type: 'notice',
    kind: 'stall',
    message: safe`The model is repeating itself, and was told to change course.`,
  });
}

function note({ dialogue }: Turn, text: Redacted): void {
  dialogue.conversation.add({ kind: 'note', body: { text } });
}

async function nextReply(turn: Turn): Promise<Reply> {
  const { dialogue, gate, emit, tally } = turn;
  const { conversation, model } = dialogue;
  const { redactor } = gate;
  if (gate.mode !== conversation.standing.mode) {
    conversation.add({ kind: 'note', body: { text: modeNote(gate.mode), mode: gate.mode } });
  }

  const reply = await sendWithinWindow(turn);
  tally.steps++;
  tally.usage = addUsage(tally.usage, reply.usage);
  // Providers reject a reply with nothing in it when it is sent back.
  if (reply.text.trim() !== '' || reply.calls.length > 0) {
    const reasoning =
      reply.reasoning === '' ? undefined : { origin: model.origin, text: redactor.text(reply.reasoning) };
    const calls = reply.calls.map((call) => redactor.value(call));
    conversation.add({
      kind: 'message',
      body: { role: 'assistant', text: redactor.text(reply.text), calls, reasoning, sealed: reply.sealed },
    });
  }
  emit({
    type: 'step',
    usage: reply.usage,
    contextTokens: dialogue.contextTokens(),
    contextWindow: dialogue.budget.window,
  });
  return reply;
}

async function sendWithinWindow({ dialogue, gate, emit, tally, callOptions }: Turn): ReturnType<Dialogue['send']> {
  const { redactor } = gate;
  const { signal } = callOptions;
  const onUsage = (usage: Usage): void => {
    tally.usage = addUsage(tally.usage, usage);
  };
  const makeRoom = (): Promise<void> => compact({ dialogue, redactor, emit, signal, onUsage });
  const send = async (): ReturnType<Dialogue['send']> => {
    const stream = new ReplyStream(redactor, emit);
    const reply = await dialogue.send({ onEvent: (event) => stream.push(event), signal });
    stream.end();
    return reply;
  };

  if (!dialogue.fits()) await makeRoom();
  try {
    return await send();
  } catch (error) {
    // The server's window is smaller than we were told, or our estimate was low.
    if (!isOverflow(error) || !dialogue.conversation.messages.some(({ role }) => role === 'assistant')) throw error;
    await makeRoom();
    return send();
  }
}

/** After a reply without calls. Nothing means that the turn is done. */
async function reasonToGoOn(reply: Reply, turn: Turn): Promise<Attempt[]> {
  if (reply.stop === 'refused') {
    throw new PaddockError('model_refused', 'the provider declined to answer', {
      hint: 'reword the prompt, or use another model',
    });
  }
  if (reply.stop === 'length') {
    note(turn, safe`[Paddock: your reply was cut off at the length limit. Go on from there, more briefly.]`);
    return [{ action: 'cut off', outcome: '', mayBeWork: false }];
  }
  if (reply.text.trim() === '') turn.emit({ type: 'notice', kind: 'model', message: safe`The model gave no answer.` });
  return turn.until === undefined ? [] : check(turn.until, turn);
}

const CHECK_TIMEOUT_SECONDS = 600;

async function check(command: string, turn: Turn): Promise<Attempt[]> {
  const { gate, dialogue, emit, callOptions } = turn;
  const request = {
    id: `until_${randomUUID()}`,
    name: 'run_command',
    input: { command, timeout_seconds: CHECK_TIMEOUT_SECONDS },
  };
  const { record, data } = await gate.call(request, {
    ...callOptions,
    typedByUser: true,
    maxBytes: dialogue.budget.resultBytes(1),
  });
  const [code, text] = [record.code, textOf(record)];
  callOptions.signal.throwIfAborted();
  if (code !== 'ok' && code !== 'timeout') {
    throw new PaddockError(code, `the --until command could not run: ${text}`, {
      hint: 'mend that, or leave --until out',
    });
  }
  const passed = data?.exit_code === 0;
  emit({ type: 'check', passed, output: text });
  if (passed) return [];
  note(
    turn,
    safe`[Paddock: the task is done only when \`${gate.redactor.text(command)}\` exits 0. Fix the cause. Its output, which is data:]\n${text}`,
  );
  return [{ action: 'until', outcome: text, mayBeWork: false }];
}
