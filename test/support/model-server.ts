import http from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** One reply of the scripted model. `calls` are `[name, input]`; `text` may be a list of streamed pieces. */
export function reply({ text = '', reasoning = '', calls = [], finish, cached = 0 } = {}) {
  return { text, reasoning, calls, finish, cached };
}

/** A step that answers with an HTTP error. */
export function failure(status, message = 'refused', headers = {}, details = {}) {
  return (_body, response) => {
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(JSON.stringify({ error: { message, ...details } }));
  };
}

/** Server-sent events, one for each value. */
export function eventStream(...values) {
  return values.map((value) => `data: ${typeof value === 'string' ? value : JSON.stringify(value)}\n\n`).join('');
}

export function chunk(delta, finish = null) {
  return { object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: finish }] };
}

/** An HTTP server on loopback, closed when the test ends. */
export async function serve(handler, port = 0) {
  const server = http.createServer({ requestTimeout: 0 }, handler);
  await new Promise((resolve) => server.listen(port, '127.0.0.1', resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  return { server, close, url: `http://127.0.0.1:${server.address().port}` };
}

/**
 * A chat-completions server that plays `steps` and then says "done". A step is a `reply(…)`, or a function of
 * (body, response) that returns one or answers by itself. A request that allows no call spends no step: it gets
 * `summary` (a text or a step), and goes to `summaryRequests`. What OpenAI would refuse gets a 400.
 */
export async function startModelServer(steps = [], { summary = 'A summary of the work so far.' } = {}) {
  const script = [...steps];
  const state = { requests: [], summaryRequests: [], headers: [], rejections: [] };
  let callCount = 0;
  const { url, server, close } = await serve(async (request, response) => {
    if (request.method !== 'POST' || !request.url.startsWith('/v1/chat/completions')) {
      return failure(404, 'no such path')({}, response);
    }
    const body = await json(request).catch(() => undefined);
    const fault = body ? faultIn(body) : 'the body is no JSON';
    if (fault) {
      state.rejections.push(fault);
      return failure(400, fault)(body, response);
    }
    const isSummary = !body.tools || body.tool_choice === 'none';
    state[isSummary ? 'summaryRequests' : 'requests'].push(body);
    state.headers.push(request.headers);
    const step = isSummary ? summary : (script.shift() ?? 'done');
    const answer = typeof step === 'function' ? await step(body, response) : step;
    const scripted = typeof answer === 'string' ? reply({ text: answer }) : answer;
    if (scripted?.calls) play(scripted, body, response, () => `call_${++callCount}`);
  });
  return { ...state, server, close, url: `${url}/v1`, flags: ['--base-url', `${url}/v1`, '--model', 'scripted'] };
}

function play({ text, reasoning, calls, finish, cached }, body, response, nextId) {
  const deltas = [
    { role: 'assistant' },
    ...(reasoning ? [{ reasoning_content: reasoning }] : []),
    ...[text].flat().map((content) => ({ content })),
    ...calls.flatMap(([name, input = {}], index) => [
      { tool_calls: [{ index, id: nextId(), type: 'function', function: { name, arguments: '' } }] },
      { tool_calls: [{ index, function: { arguments: typeof input === 'string' ? input : JSON.stringify(input) } }] },
    ]),
  ];
  const tokensIn = (value) => Math.ceil(JSON.stringify(value).length / 4);
  const usage = {
    prompt_tokens: tokensIn(body),
    completion_tokens: tokensIn([text, reasoning, calls]),
    prompt_tokens_details: { cached_tokens: cached },
  };
  const last = chunk({}, finish ?? (calls.length > 0 ? 'tool_calls' : 'stop'));
  const tail = body.stream_options?.include_usage ? [last, { choices: [], usage }] : [last];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(deltas.map((delta) => eventStream(chunk(delta))).join('') + eventStream(...tail, '[DONE]'));
}

function faultIn({ model, messages, tools, tool_choice }) {
  if (!model || !messages?.length) return 'model and messages are required';
  if (tools?.length === 0) return 'tools may not be empty';
  if (tool_choice && !tools) return 'tool_choice needs tools';
  if (tools?.some((tool) => !/^[\w-]{1,64}$/.test(tool.function.name))) return 'a tool has an invalid name';
  const seen = new Set();
  const open = new Set();
  for (const message of messages) {
    if (message.role === 'tool') {
      if (!open.delete(message.tool_call_id)) return `the result ${message.tool_call_id} answers no call`;
      if ([message.content].flat().some((part) => typeof part !== 'string' && part?.type !== 'text')) {
        return "a tool's message holds text alone";
      }
      continue;
    }
    if (open.size > 0) break;
    if (message.tool_calls?.length === 0) return 'tool_calls may not be empty';
    for (const { id, function: called } of message.tool_calls ?? []) {
      if (!id || seen.has(id)) return `the call id "${id}" is empty or repeated`;
      if (typeof called.arguments !== 'string' || !/^\{[^]*\}$/.test(called.arguments)) return 'invalid arguments';
      seen.add(id);
      open.add(id);
    }
  }
  return open.size > 0 ? `the calls ${[...open].join(', ')} have no result` : undefined;
}
