import { PassThrough } from 'node:stream';
import * as z from 'zod';
import type { Emit, TurnEvent } from '../../protocol/events.ts';
import { askNobody } from '../../protocol/questions.ts';
import { localActor } from '../../store/local-actor.ts';
import type * as Api from './api.d.ts';
import { checkArguments, commonOptions, settingsOf } from './options.ts';

/** Node's timers hold no more. */
const MAX_SECONDS = 2_000_000;

const turnArguments = z.object({
  prompt: z.string().trim().min(1),
  options: commonOptions.extend({
    resume: z.string().min(1).optional(),
    until: z.string().min(1).optional(),
    maxSteps: z.int().positive().optional(),
    maxSeconds: z.number().positive().max(MAX_SECONDS).optional(),
    tokenBudget: z.int().positive().optional(),
  }),
});

export const runTurn: typeof Api.runTurn = async function* (prompt, options = {}) {
  checkArguments('runTurn', turnArguments, { prompt, options });
  const left = new AbortController();
  const signal = AbortSignal.any(options.signal ? [options.signal, left.signal] : [left.signal]);
  const events = new PassThrough({ objectMode: true });
  const turn = drive(prompt, options, signal, (event) => void events.write(event));
  const closed = Promise.allSettled([turn]).then(() => events.end());
  try {
    for await (const event of events as AsyncIterable<TurnEvent>) {
      // A caller who goes on from `end` must find the chat free.
      if (event.type === 'end') await closed;
      const promised = promisedPart(event);
      if (promised) yield promised;
    }
    await turn;
  } finally {
    left.abort();
    await closed;
  }
};

async function drive(prompt: string, options: Api.TurnOptions, signal: AbortSignal, emit: Emit): Promise<void> {
  const settings = settingsOf(options);
  const [{ openSession }, { openStore }] = await Promise.all([
    import('../../agent/index.ts'),
    import('../../store/index.ts'),
  ]);
  const store = await openStore({ folders: settings.scope.folders, environment: settings.environment });
  try {
    const session = await openSession({ settings, store, resume: options.resume });
    try {
      await session.runTurn({ ...options, prompt, emit, signal, actor: localActor('library'), ask: askNobody });
    } finally {
      await session.close();
    }
  } finally {
    store.close();
  }
}

/** Whatever a caller can see becomes a promise, so only the declared fields get out. */
function promisedPart(event: TurnEvent): Api.TurnEvent | undefined {
  switch (event.type) {
    case 'start':
      return { type: 'start', chat: event.chat, mode: event.mode, sandbox: event.sandbox };
    case 'text':
      return { type: 'text', text: event.text };
    case 'discard':
      return { type: 'discard' };
    case 'tool_call':
      return { type: 'tool_call', id: event.id, name: event.name, input: event.input };
    case 'tool_result':
      return { type: 'tool_result', id: event.id, ok: event.ok, output: event.output, code: event.code };
    case 'notice':
      return { type: 'notice', kind: event.kind, message: event.message };
    case 'end': {
      const { inputTokens, outputTokens } = event.usage;
      return { type: 'end', reason: event.reason, usage: { inputTokens, outputTokens }, error: event.error };
    }
    default:
      return undefined;
  }
}
