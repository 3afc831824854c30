import { PassThrough } from 'node:stream';
import * as z from 'zod';
import type { Frame } from '../../protocol/chat.ts';
import type * as Api from './api.d.ts';
import { checkArguments, commonOptions, settingsOf } from './options.ts';

/** Node's timers hold no more. */
const MAX_SECONDS = 2_000_000;

export const turnArguments = z.object({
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
  const turn = drive(prompt, options, signal, (frame) => {
    const event = promisedPart(frame);
    if (event) events.write(event);
  });
  const closed = Promise.allSettled([turn]).then(() => events.end());
  try {
    for await (const event of events as AsyncIterable<Api.TurnEvent>) {
      // A caller who goes on from `end` must find the chat free.
      if (event.type === 'end') await closed;
      yield event;
    }
    await turn;
  } finally {
    left.abort();
    await closed;
  }
};

async function drive(
  text: string,
  options: Api.TurnOptions,
  signal: AbortSignal,
  onFrame: (frame: Frame) => void,
): Promise<void> {
  const { resume, until, maxSteps, maxSeconds, tokenBudget } = options;
  const settings = settingsOf(options);
  const [{ withCheckout }, { localActor }] = await Promise.all([
    import('../../runtime/index.ts'),
    import('../../runtime/history.ts'),
  ]);
  await withCheckout(settings, (checkout) => {
    const chat = checkout.chat(resume, { isAttended: false, mode: options.settings?.mode });
    chat.subscribe({ onFrame });
    return chat.runTurn(
      { text, actor: localActor('library'), limits: { until, maxSteps, maxSeconds, tokenBudget } },
      signal,
    );
  });
}

/** Whatever a caller can see becomes a promise, so only the declared fields get out. */
export function promisedPart(event: Frame): Api.TurnEvent | undefined {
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
