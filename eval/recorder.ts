import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readAll } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../src/base/errors.ts';
import { type JsonObject, tryParse } from '../src/base/json.ts';
import { countIn, objectIn, objectsIn, textIn } from '../src/models/loose-json.ts';
import type { Server } from './server.ts';

export interface Limits {
  readonly contextWindow: number;
  readonly maxSteps: number;
  readonly maxOutputTokens: number;
}

export interface Exchange {
  readonly request: JsonObject;
  readonly status: number | undefined;
  readonly reply: unknown;
}

/** Stands between one agent and the server. It keeps what they say, and holds every agent to the same limits. */
export class Recorder {
  readonly exchanges: Exchange[] = [];
  /** Every reply is a step, be it to a retry or to a request for a summary. */
  steps = 0;
  failure: string | undefined;
  readonly #spent = new AbortController();
  readonly #server: Server;
  readonly #limits: Limits;
  readonly #listener = http.createServer((request, response) => {
    this.#forward(request, response).catch((error: unknown) => {
      this.failure = messageOf(error);
      response.destroy();
    });
  });

  constructor(server: Server, limits: Limits) {
    this.#server = server;
    this.#limits = limits;
  }

  /** Fires when the agent asks for a step too many, so the calls of its last step have run. */
  get spent(): AbortSignal {
    return this.#spent.signal;
  }

  /** Gives the base URL for the agent. */
  async listen(): Promise<string> {
    await once(this.#listener.listen(0, '127.0.0.1'), 'listening');
    const { port } = this.#listener.address() as AddressInfo;
    return `http://127.0.0.1:${port}${this.#server.base.pathname.replace(/\/$/, '')}`;
  }

  close(): void {
    this.#listener.close().closeAllConnections();
  }

  async #forward(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const { method, url: path = '' } = request;
    const sent = await readAll(request);
    const chat = path.endsWith('/chat/completions') ? this.#limited(objectIn(tryParse(sent))) : undefined;
    if (chat && this.steps >= this.#limits.maxSteps) return this.#spent.abort();

    const { base, socketPath, key } = this.#server;
    const headers = {
      host: base.host,
      'content-type': 'application/json',
      ...(key && { authorization: `Bearer ${key}` }),
    };
    const onward = http.request({
      host: base.hostname,
      port: base.port,
      socketPath,
      method,
      path,
      headers,
      agent: false,
    });
    response.once('close', () => onward.destroy());
    const [answer] = (await once(onward.end(chat ? JSON.stringify(chat) : sent), 'response')) as [http.IncomingMessage];
    const status = answer.statusCode;
    if (chat && status === 200) this.steps++;

    const pieces: Buffer[] = [];
    answer.on('data', (piece: Buffer) => pieces.push(piece));
    response.writeHead(status ?? 502, { 'content-type': answer.headers['content-type'] ?? 'text/plain' });
    await pipeline(answer, response).finally(() => {
      if (chat) this.exchanges.push({ request: chat, status, reply: readable(Buffer.concat(pieces).toString()) });
    });
  }

  #limited(body: JsonObject): JsonObject {
    const field = 'max_completion_tokens' in body ? 'max_completion_tokens' : 'max_tokens';
    return { ...body, [field]: Math.min(countIn(body[field]) || Infinity, this.#limits.maxOutputTokens) };
  }
}

/** Joins the pieces of a streamed reply. */
function readable(body: string): unknown {
  const events = [...body.matchAll(/^data: ?(\{.*)$/gm)].map(([, data = '']) => objectIn(tryParse(data)));
  if (events.length === 0) return tryParse(body) ?? body;
  const choices = events.flatMap((event) => objectsIn(event.choices));
  const deltas = choices.map((choice) => objectIn(choice.delta));
  const join = (parts: readonly JsonObject[], field: string) => parts.map((part) => textIn(part[field])).join('');
  const fragments = deltas.flatMap((delta) => objectsIn(delta.tool_calls));
  const calls = [...new Set(fragments.map(({ index }) => index))].map((index) => {
    const parts = fragments.filter((part) => part.index === index).map((part) => objectIn(part.function));
    return { name: join(parts, 'name'), arguments: join(parts, 'arguments') };
  });
  const { usage, timings, error } = events.at(-1) ?? {};
  const [reasoning, text] = [join(deltas, 'reasoning_content'), join(deltas, 'content')];
  return { reasoning, text, calls, finish: join(choices, 'finish_reason'), usage, timings, error };
}
