import { Checks } from './checks.ts';
import { EXIT, PaddockError } from '../base/errors.ts';
import { counted } from '../base/wording.ts';
import type { Reply } from '../models/model-types.ts';
import type { TurnLimits } from '../protocol/chat.ts';
import { DEFAULT_MAX_STEPS } from '../protocol/choices.ts';
import type { Usage } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { safe } from '../security/secrets/compose.ts';
import { addProcessNews } from './background.ts';
import { type CallSetting, runCalls } from './calls.ts';
import { compact, isOverflow } from './compaction.ts';
import { type Course, type Dialogue, addUsage } from './dialogue.ts';
import { modeNote } from './prompt.ts';
import { ReplyStream } from './reply-stream.ts';
import { type Attempt, StallDetector } from './stall.ts';
import { MAX_ASKS, type Shortfall, noAnswer, shortfallOf } from './unfinished.ts';

export interface Turn extends TurnLimits, CallSetting {
  /** The files of the prompt that the model was shown. */
  readonly shown: readonly string[];
  /** Adds what the user has written since the last step. */
  takeMessages(): Promise<void>;
  /** Gives what the model must hear before the turn may end, if anything. */
  readonly beforeEnd?: (answer: string) => Promise<Redacted | undefined>;
  /** Kept up to date as the turn goes, so that it is right however the turn ends. */
  readonly tally: { steps: number; usage: Usage };
}

/** Runs steps until the model is done. Every other ending is thrown. */
export async function runLoop(turn: Turn): Promise<void> {
  const stall = new StallDetector();
  const checks = new Checks(turn);
  const { model, conversation } = turn.dialogue;
  if (model.isSmall) stall.observe(await checks.first());
  let asks = 0;
  let hasCalled = false;
  for (;;) {
    checkCeilings(turn);
    await turn.takeMessages();
    addProcessNews(conversation, turn.gate);
    const reply = await nextReply(turn, checks.course(stall.setbacks + asks));
    hasCalled ||= reply.calls.length > 0;
    const shortfall = reply.calls.length > 0 ? undefined : shortfallIn(reply, !hasCalled && asks === 0, turn);
    if (shortfall) {
      askAgain(shortfall, ++asks, turn);
      continue;
    }
    asks = 0;
    const attempts = await (reply.calls.length > 0 ? runCalls(reply.calls, turn) : lastWords(reply, turn, checks));
    turn.callOptions.signal.throwIfAborted();
    if (attempts.length === 0) return;
    if (model.isSmall) attempts.push(...(await checks.afterStep(attempts)));
    const verdict = stall.observe(attempts);
    if (verdict === 'stop') throw stalled();
    if (verdict === 'nudge') nudge(turn);
  }
}

/** The check comes last, so that it has seen the files as they stay. */
async function lastWords({ text }: Reply, turn: Turn, checks: Checks): Promise<Attempt[]> {
  const objection = await turn.beforeEnd?.(text);
  if (!objection) return checks.last();
  note(turn, safe`[Paddock: ${objection}]`);
  return [{ action: 'stop', outcome: objection, mayBeWork: false }];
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

async function nextReply(turn: Turn, course: Course): Promise<Reply> {
  const { dialogue, gate, emit, tally } = turn;
  const { conversation, model } = dialogue;
  const { redactor } = gate;
  if (gate.mode !== conversation.standing.mode) {
    conversation.add({ kind: 'note', body: { text: modeNote(gate.mode), mode: gate.mode } });
  }

  const reply = await sendWithinWindow(turn, course);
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

async function sendWithinWindow(
  { dialogue, gate, emit, tally, callOptions }: Turn,
  course: Course,
): ReturnType<Dialogue['send']> {
  const { redactor } = gate;
  const { signal } = callOptions;
  const onUsage = (usage: Usage): void => {
    tally.usage = addUsage(tally.usage, usage);
  };
  const makeRoom = (): Promise<void> => compact({ dialogue, redactor, emit, signal, onUsage });
  const send = async (wishes: Course): ReturnType<Dialogue['send']> => {
    const stream = new ReplyStream(redactor, emit);
    const reply = await dialogue.send({ ...wishes, onEvent: (event) => stream.push(event), signal });
    stream.end();
    return reply;
  };

  if (!dialogue.fits()) await makeRoom();
  try {
    return await send(course);
  } catch (error) {
    // The server's window is smaller than we were told, or our estimate was low.
    if (!isOverflow(error) || !dialogue.conversation.messages.some(({ role }) => role === 'assistant')) throw error;
    await makeRoom();
    return send({});
  }
}

function shortfallIn(reply: Reply, isFirst: boolean, { gate, dialogue }: Turn): Shortfall | undefined {
  if (reply.stop === 'refused') {
    throw new PaddockError('model_refused', 'the provider declined to answer', {
      hint: 'reword the prompt, or use another model',
    });
  }
  return shortfallOf(reply, {
    toolNames: gate.tools.map(({ name }) => name),
    isPlanning: gate.mode === 'plan',
    doubtsCode: isFirst && dialogue.model.isSmall,
  });
}

function askAgain(shortfall: Shortfall, asks: number, turn: Turn): void {
  if (asks > MAX_ASKS) throw noAnswer(shortfall);
  note(turn, shortfall.note);
  const message = turn.gate.redactor.text(`The reply was ${shortfall.was}, so the model is asked again.`);
  turn.emit({ type: 'notice', kind: 'model', message });
}
