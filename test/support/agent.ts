import { expect, onTestFinished, vi } from 'vitest';
import { LiveSettings } from '../../src/config/live-settings.ts';
import { Runtime } from '../../src/runtime/index.ts';
import { reply, startModelServer } from './model-server.ts';

/** A reply that makes one call. */
export const call = (name, input) => reply({ calls: [[name, input]] });
export const shell = (command, more = {}) => call('run_command', { command, ...more });

function digest(events) {
  const ofType = (type) => events.filter((event) => event.type === type);
  return {
    events,
    end: events.at(-1),
    text: ofType('text')
      .map(({ text }) => text)
      .join(''),
    codes: ofType('tool_result').map(({ code }) => code ?? 'ok'),
    outputs: ofType('tool_result').map(({ output }) => output),
    notices: ofType('notice'),
  };
}

/** One `paddock run --json` against a scripted model. `codes` has `ok` or the refusal's code for each call. */
export async function runTurn(
  scratch,
  steps,
  { flags = [], prompt = 'Do the task.', env = {} }: { flags?: string[]; prompt?: string; env?: object } = {},
) {
  const server = await startModelServer(steps);
  const result = await scratch.paddock(['run', '--json', ...server.flags, ...flags, prompt], { env });
  const events = result.stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  return { ...result, ...digest(events), requests: server.requests, server };
}

export const ACTOR = { via: 'terminal', name: 'test' };

/** A checkout of a runtime in this process. `flags` has the form of a settings file. */
export function openCheckout(scratch, flags = {}, workspace = scratch.workspace) {
  const runtime = new Runtime(scratch.env);
  let closing;
  const close = () => (closing ??= runtime.close());
  onTestFinished(close);
  return { runtime, close, checkout: runtime.checkout(new LiveSettings(workspace, flags, scratch.env)) };
}

/** A live chat in this process, for tests that answer questions or look inside. With `isAttended: false`, nobody can. */
export async function openChat(scratch, steps = [], flags = {}, { resume, serverOptions, workspace, ...options } = {}) {
  const server = await startModelServer(steps, serverOptions);
  const { checkout, close } = openCheckout(scratch, { baseUrl: server.url, model: 'scripted', ...flags }, workspace);
  const live = checkout.chat(resume, { isAttended: true, mode: flags.mode, ...options });
  const frames = [];
  let onFrame;
  live.subscribe({ onFrame: (frame) => (frames.push(frame), onFrame?.(frame)) });
  await live.open();
  let read = 0;

  /** `answer` is given each question, and gives the user's answer. Without one, the question is withdrawn. */
  async function turn({ answer, onEvent, prompt = 'Do the task.', signal, images, attachments, ...limits } = {}) {
    const questions = [];
    const reply = async (question) => {
      questions.push(question);
      const given = await answer?.(question);
      if (live.status.question?.id === question.id) live.answer(question.id, given, ACTOR);
    };
    onFrame = (frame) => {
      const { question } = frame.status ?? {};
      if (question && !questions.some(({ id }) => id === question.id)) void reply(question);
      if (isEvent(frame)) onEvent?.(frame);
    };
    await live.runTurn(
      { text: prompt, images, attachments, limits, actor: ACTOR },
      signal ?? new AbortController().signal,
    );
    const events = frames.slice(read).filter(isEvent);
    read = frames.length;
    return {
      ...digest(events),
      questions: answer ? questions : [],
      start: events.find(({ type }) => type === 'start'),
    };
  }

  const idle = () => vi.waitFor(() => expect(live.status.activity).toBe('idle'), { timeout: 60_000, interval: 10 });
  /** Submits a message as a front end does, and waits until the chat has nothing more to do. */
  const send = (text, kind = 'prompt', more = {}) => live.submit({ kind, text, ...more }, { actor: ACTOR }).then(idle);
  return { live, checkout, store: checkout.store, server, requests: server.requests, frames, turn, send, idle, close };
}

const isEvent = ({ type }) => !['snapshot', 'status', 'prompt', 'rewind'].includes(type);
