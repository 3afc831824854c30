import { shorten } from '../base/wording.ts';
import type { IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { PaddockError } from '../base/errors.ts';
import { isRecord, tryParse } from '../base/json.ts';
import type { Draft } from './draft.ts';
import { type Endpoint, headersFor, shownAddress, urlBelow } from './endpoint.ts';
import {
  brokenStream,
  connectionFailure,
  endlessReply,
  ModelFailure,
  silence,
  statusFailure,
  streamFailure,
} from './failures.ts';
import { objectIn } from './loose-json.ts';
import type { Protocol } from './protocols/protocol.ts';
import { readText, type Transport } from './transport.ts';

export interface Line {
  readonly endpoint: Endpoint;
  readonly protocol: Protocol;
  readonly transport: Transport;
  readonly timeoutSeconds: number;
}

export interface Attempt {
  readonly body: string;
  readonly maxOutputTokens: number;
  readonly onWait: (seconds: number) => void;
  readonly signal: AbortSignal;
}

/** No tokenizer averages this many characters a token. */
export const MOST_CHARACTERS_A_TOKEN = 10;
/** Some servers do not count reasoning towards the output limit. */
const UNCOUNTED_REASONING_TOKENS = 32_768;
/** What a stream may hold beside the reply: a fixed amount, and the framing of an event for each character. */
const OVERHEAD_BYTES = { fixed: 16 * 1024 * 1024, aCharacter: 512 };
const MAX_ERROR_BYTES = 64 * 1024;
const REPORT_SILENCE_EVERY_MS = 30_000;
const LINGER_MS = 1000;

/** One attempt: sends the body, and fills the draft until the reply is whole. */
export async function exchange(line: Line, attempt: Attempt, draft: Draft): Promise<void> {
  const { body, onWait, signal: cancel } = attempt;
  const { endpoint, protocol, transport } = line;
  cancel.throwIfAborted();
  const watch = watchSilence(line, onWait, cancel);
  try {
    const url = urlBelow(endpoint.base, protocol.path);
    const headers = headersFor(endpoint, protocol);
    const response = await transport
      .send({ url, socketPath: endpoint.socketPath, headers, body, signal: watch.signal })
      .catch((error: unknown) => {
        throw error instanceof PaddockError ? error : connectionFailure(endpoint, error);
      });
    watch.heard();
    if (response.statusCode !== 200) {
      const text = await readText(response, MAX_ERROR_BYTES).catch(() => '');
      throw statusFailure(endpoint, response.statusCode ?? 0, response.headers, text);
    }
    await readReply(line, response, draft, attempt.maxOutputTokens, watch.heard);
  } catch (error) {
    watch.signal.throwIfAborted();
    throw error;
  } finally {
    watch.stop();
  }
}

function isFarPast(maxOutputTokens: number, { size, reasoning }: Draft): boolean {
  const uncounted = Math.min(reasoning.length, UNCOUNTED_REASONING_TOKENS * MOST_CHARACTERS_A_TOKEN);
  return size - uncounted > maxOutputTokens * MOST_CHARACTERS_A_TOKEN;
}

function watchSilence({ endpoint, timeoutSeconds }: Line, onWait: (seconds: number) => void, cancel: AbortSignal) {
  const controller = new AbortController();
  const onCancel = () => controller.abort(cancel.reason);
  cancel.addEventListener('abort', onCancel);
  let reports = 0;
  const report = setInterval(() => {
    reports++;
    // After 30 s, one minute, two, four: a long wait should not fill the screen.
    if (Number.isInteger(Math.log2(reports))) onWait((reports * REPORT_SILENCE_EVERY_MS) / 1000);
  }, REPORT_SILENCE_EVERY_MS);
  const limitMs = Math.min(timeoutSeconds * 1000, 2 ** 31 - 1);
  const limit = setTimeout(() => controller.abort(silence(endpoint, timeoutSeconds)), limitMs);
  return {
    signal: controller.signal,
    heard: () => {
      reports = 0;
      report.refresh();
      limit.refresh();
    },
    stop: () => {
      clearInterval(report);
      clearTimeout(limit);
      cancel.removeEventListener('abort', onCancel);
    },
  };
}

async function readReply(
  line: Line,
  response: IncomingMessage,
  draft: Draft,
  maxOutputTokens: number,
  heard: () => void,
): Promise<void> {
  const { endpoint, protocol } = line;
  if (response.headers['content-type']?.includes('html')) {
    response.destroy();
    const hint = 'check the base URL, which usually ends in /v1';
    throw new ModelFailure('model_rejected', `${shownAddress(endpoint)} answered with a web page`, { hint });
  }
  const decoder = protocol.decoder(draft);
  const framer = framerFor(protocol, response, (data) => {
    if (draft.ended || !data.trim()) return;
    if (data.trim() === '[DONE]') {
      draft.stop ??= 'done';
      draft.ended = true;
      return;
    }
    const event = tryParse(data);
    // Skipping a damaged event could drop the middle of a file that the model is writing.
    if (!isRecord(event)) throw brokenStream(endpoint, 'held something that is no JSON object');
    decoder.event(objectIn(event));
    if (draft.error) throw streamFailure(endpoint, draft.error);
    if (draft.strangeStop) {
      throw brokenStream(endpoint, `ended for the reason ${JSON.stringify(shorten(draft.strangeStop))}`);
    }
    if (!draft.stop && isFarPast(maxOutputTokens, draft)) throw endlessReply(endpoint, maxOutputTokens);
  });
  let received = 0;
  const endedCleanly = await pump(response, (piece) => {
    const sizeBefore = draft.size;
    framer.feed(piece);
    // A gateway goes on sending pings when the model behind it has hung.
    if (draft.size > sizeBefore) heard();
    received += piece.length;
    if (received > OVERHEAD_BYTES.fixed + draft.size * OVERHEAD_BYTES.aCharacter) {
      throw endlessReply(endpoint, maxOutputTokens);
    }
    return draft.ended;
  });
  if (endedCleanly) framer.end();
  if (!draft.stop) throw brokenStream(endpoint, 'broke off');
  decoder.end?.();
}

/** Feeds the body to `take` until that has had enough. Gives whether the body came to its proper end. */
function pump(response: IncomingMessage, take: (piece: string) => boolean): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const onData = (piece: string) => {
      try {
        if (!take(piece)) return;
        // The rest is drained, so that the connection can serve the next step, but nobody waits for it.
        response.off('data', onData);
        if (!response.complete) setTimeout(() => response.complete || response.destroy(), LINGER_MS).unref();
        setImmediate(resolve, false);
      } catch (error) {
        response.off('data', onData).destroy();
        reject(error as Error);
      }
    };
    if (response.destroyed) return resolve(false);
    response.setEncoding('utf8').on('data', onData);
    response.once('end', () => resolve(true));
    response.once('close', () => resolve(false));
  });
}

interface Framer {
  feed(piece: string): void;
  end(): void;
}

function framerFor(protocol: Protocol, response: IncomingMessage, onData: (data: string) => void): Framer {
  let held = '';
  if (protocol.framing === 'lines') {
    const feed = (piece: string) => {
      const lines = piece.split('\n');
      lines[0] = held + lines[0];
      held = lines.pop() ?? '';
      lines.forEach((line) => onData(line));
    };
    return { feed, end: () => onData(held) };
  }
  // Some servers ignore `stream`, and some report an error with status 200.
  if (response.headers['content-type']?.startsWith('application/json')) {
    return { feed: (piece) => void (held += piece), end: () => onData(held) };
  }
  const parser = createParser({ onEvent: ({ data }) => onData(data) });
  return { feed: (piece) => parser.feed(piece), end: () => parser.feed('\n\n') };
}
