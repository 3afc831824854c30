import { onTestFinished } from 'vitest';
import { openSession } from '../../src/agent/index.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { askNobody } from '../../src/protocol/questions.ts';
import { openStore } from '../../src/store/index.ts';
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

/** A chat in this process, for tests that answer questions or look inside. `flags` has the form of a settings file. */
export async function openChat(scratch, steps = [], flags = {}, { resume, serverOptions } = {}) {
  const server = await startModelServer(steps, serverOptions);
  const settings = loadSettings(scratch.workspace, { baseUrl: server.url, model: 'scripted', ...flags }, scratch.env);
  const store = await openStore({ folders: scratch.folders, environment: scratch.env });
  const session = await openSession({ settings, store, resume });
  let closing;
  const close = () => (closing ??= session.close().finally(() => store.close()));
  onTestFinished(close);

  /** `answer` is given each question, and gives the user's answer. Without it, nobody is there. */
  async function turn({ answer, onEvent, ...request } = {}) {
    const events = [];
    const questions = [];
    await session.runTurn({
      prompt: 'Do the task.',
      actor: { via: 'terminal', name: 'test' },
      signal: new AbortController().signal,
      emit: (event) => (events.push(event), onEvent?.(event)),
      ask: answer ? async (question) => (questions.push(question), answer(question)) : askNobody,
      ...request,
    });
    return { ...digest(events), questions };
  }
  return { session, store, server, requests: server.requests, turn, close };
}
