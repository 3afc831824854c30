import type { Message, Model } from '../models/model-types.ts';
import { MAX_RESULT_BYTES } from '../security/gate/tool.ts';

/** Cautious for code, which is denser in tokens than prose. */
const BYTES_PER_TOKEN = 3.4;
const TOKENS_PER_IMAGE = 1500;
const TOKENS_PER_MESSAGE = 8;
const MIN_RESULT_BYTES = 1200;

/** How a model's window is shared out. Everything scales with it, so that small windows work too. */
export class Budget {
  readonly window: number;
  /** Reserved for the reply. */
  readonly replyTokens: number;
  /** The most that a request may hold. */
  readonly requestTokens: number;

  constructor({ contextWindow, maxOutputTokens }: Pick<Model, 'contextWindow' | 'maxOutputTokens'>) {
    this.window = contextWindow;
    this.replyTokens = Math.min(maxOutputTokens, Math.floor(contextWindow / 4));
    this.requestTokens = contextWindow - this.replyTokens;
  }

  /** The text that fills this share of the window. */
  bytes(share: number): number {
    return Math.floor(this.window * share * BYTES_PER_TOKEN);
  }

  /** For each result of a reply with so many calls. */
  resultBytes(calls: number): number {
    return Math.min(MAX_RESULT_BYTES, Math.max(MIN_RESULT_BYTES, this.bytes(Math.min(0.2, 0.35 / calls))));
  }
}

export function tokensIn(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

const estimates = new WeakMap<Message, number>();

export function tokensInMessages(messages: readonly Message[]): number {
  let total = 0;
  for (const message of messages) {
    const tokens = estimates.get(message) ?? estimate(message);
    estimates.set(message, tokens);
    total += tokens;
  }
  return total;
}

function estimate(message: Message): number {
  const extra =
    message.role === 'assistant'
      ? tokensIn(JSON.stringify(message.calls)) + tokensIn(message.reasoning?.text ?? '')
      : (message.images?.length ?? 0) * TOKENS_PER_IMAGE;
  return TOKENS_PER_MESSAGE + tokensIn(message.text) + extra;
}
