// Servers that play scripted replies in a vendor's format, and answer 400 to what that vendor documents as invalid.
import { json } from 'node:stream/consumers';
import { failure, serve } from '../support/model-server.ts';

const WORD = /^[\w-]{1,64}$/;

async function startVendor(path, steps, faultIn, play, others = {}) {
  const script = [...steps];
  const state = { requests: [], headers: [], rejections: [] };
  const { url, close } = await serve(async (request, response) => {
    const body = await json(request).catch(() => ({}));
    if (others[request.url]) return void response.end(JSON.stringify(others[request.url]));
    if (request.url !== path) return failure(404, 'no such path')(body, response);
    const fault = faultIn(body, request.headers);
    if (fault) {
      state.rejections.push(fault);
      return failure(400, fault)(body, response);
    }
    state.requests.push(body);
    state.headers.push(request.headers);
    const step = script.shift();
    if (typeof step === 'function') step(body, response);
    else play(step, response);
  });
  return { ...state, url, close };
}

function sendEvents(events, response) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

function unknownField(object, known) {
  const field = Object.keys(object).find((name) => !known.split(' ').includes(name));
  return field && `${field}: Extra inputs are not permitted`;
}

/** A step is `{ content, stop?, usage?, error? }`, with content blocks as the Messages API stores them. */
export function startAnthropic(steps) {
  const issued = steps.flatMap((step) => step.content ?? []).filter(({ type }) => type.includes('thinking'));
  const faultIn = (body, headers) => anthropicFault(body, headers, issued);
  return startVendor('/v1/messages', steps, faultIn, (step, response) => sendEvents(anthropicEvents(step), response));
}

function anthropicEvents({ content = [{ type: 'text', text: 'done' }], stop = 'end_turn', usage = {}, error } = {}) {
  const blocks = content.flatMap((block, index) => {
    const [start, deltas] = anthropicPieces(block);
    return [
      { type: 'content_block_start', index, content_block: start },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ];
  });
  const end = [
    { type: 'message_delta', delta: { stop_reason: stop }, usage: { output_tokens: 9 } },
    { type: 'message_stop' },
  ];
  const start = {
    type: 'message_start',
    message: { role: 'assistant', content: [], usage: { input_tokens: 5, output_tokens: 1, ...usage } },
  };
  return [start, { type: 'ping' }, ...blocks, ...(error ? [{ type: 'error', error }] : end)];
}

function anthropicPieces(block) {
  const { type } = block;
  if (type === 'text') return [{ type, text: '' }, halves(block.text).map((text) => ({ type: 'text_delta', text }))];
  if (type === 'tool_use') {
    const text = typeof block.input === 'string' ? block.input : JSON.stringify(block.input);
    return [{ ...block, input: {} }, halves(text).map((partial_json) => ({ type: 'input_json_delta', partial_json }))];
  }
  if (type !== 'thinking') return [block, []];
  const deltas = halves(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking }));
  return [{ type, thinking: '', signature: '' }, [...deltas, { type: 'signature_delta', signature: block.signature }]];
}

function anthropicFault(body, headers, issued) {
  const { model, max_tokens, messages, thinking, tools = [] } = body;
  if (!['2023-06-01', '2026-10-21'].includes(headers['anthropic-version'])) {
    return 'anthropic-version: header is required';
  }
  if (!(max_tokens > 0)) return 'max_tokens: Field required';
  if (JSON.stringify(body).split('"cache_control"').length > 5) return 'A maximum of 4 blocks with cache_control';
  if (thinking?.type === 'enabled') {
    if (model.includes('4-7')) return '"thinking.type.enabled" is not supported for this model';
    if (thinking.budget_tokens < 1024 || thinking.budget_tokens >= max_tokens) return 'thinking.budget_tokens: invalid';
  }
  if (thinking?.type === 'adaptive' && model.includes('4-5')) return 'adaptive thinking is not supported on this model';
  if (
    tools.some(({ name, input_schema }) => !WORD.test(name) || input_schema.type !== 'object' || input_schema.anyOf)
  ) {
    return 'tools: invalid name or input_schema';
  }
  if (messages.at(-1).role !== 'user') return 'The conversation must end with a user message';
  const faults = messages.map((message, index) => anthropicTurnFault(message, messages[index - 1], issued));
  const fields = 'model stream max_tokens thinking output_config tools tool_choice system messages';
  return faults.find(Boolean) ?? unknownField(body, fields);
}

function anthropicTurnFault({ role, content }, previous, issued) {
  if (!['user', 'assistant'].includes(role) || content.length === 0) return 'messages: invalid role or empty content';
  const asked = previous?.content.filter(({ type }) => type === 'tool_use').map(({ id }) => id) ?? [];
  const answered = content.slice(0, asked.length).map((block) => block.tool_use_id);
  if (asked.some((id) => !answered.includes(id))) return 'tool_use ids without tool_result blocks immediately after';
  if (content.at(-1).type.includes('thinking')) return 'The final block in an assistant message cannot be thinking';
  for (const block of content.flatMap((outer) => [outer, ...(outer.content ?? [])])) {
    if (block.type === 'text' && !block.text.trim()) return 'text content blocks must contain non-whitespace text';
    if (block.type === 'tool_use' && !(WORD.test(block.id) && WORD.test(block.name))) return 'tool_use: invalid id';
    if (block.type === 'image' && !(block.source.media_type && block.source.data)) return 'image.source: invalid';
    if (!/^(text|image|tool_use|tool_result|(redacted_)?thinking)$/.test(block.type)) return 'unknown block type';
    if (block.type.includes('thinking') && !issued.some((own) => JSON.stringify(own) === JSON.stringify(block))) {
      return 'Invalid `signature` in `thinking` block';
    }
  }
  return undefined;
}

/** A step is `{ output, incomplete?, usage?, error? }`, with output items as the Responses API stores them. */
export function startResponses(steps) {
  return startVendor('/v1/responses', steps, responsesFault, (step, response) =>
    sendEvents(responsesEvents(step), response),
  );
}

export const outputText = (text, more = {}) => ({ type: 'message', content: [{ type: 'output_text', text }], ...more });

function responsesEvents({ output = [outputText('done')], incomplete, usage, error } = {}) {
  const deltas = (type, text, place) =>
    halves(text).map((delta) => ({ type: `response.${type}.delta`, delta, ...place }));
  const items = output.flatMap((item, output_index) =>
    [
      {
        type: 'response.output_item.added',
        item: { ...item, arguments: '', content: [], summary: [], encrypted_content: null },
      },
      ...(item.summary ?? []).flatMap(({ text }, summary_index) => [
        { type: 'response.reasoning_summary_part.added', summary_index, part: { type: 'summary_text', text: '' } },
        ...deltas('reasoning_summary_text', text, { summary_index }),
      ]),
      ...(item.content ?? []).flatMap(({ type, text, refusal }, content_index) => [
        { type: 'response.content_part.added', content_index, part: { type, text: '', refusal: '' } },
        ...deltas(type, text ?? refusal, { content_index }),
      ]),
      ...(item.arguments ? deltas('function_call_arguments', item.arguments) : []),
      { type: 'response.output_item.done', item },
    ].map((event) => ({ ...event, output_index, item_id: item.id })),
  );
  const status = (error && 'failed') ?? (incomplete ? 'incomplete' : 'completed');
  const response = { status, output, error, usage, incomplete_details: incomplete ? { reason: incomplete } : null };
  return [{ type: 'response.created', response: { output: [] } }, ...items, { type: `response.${status}`, response }];
}

function responsesFault(body) {
  const { model, input, tools = [] } = body;
  if (body.max_output_tokens < 16) return 'max_output_tokens: below minimum value';
  if (body.prompt_cache_key?.length > 64) return 'prompt_cache_key: string too long';
  if (model.startsWith('gpt-4') && (body.reasoning || body.include)) return 'Unsupported parameter for this model';
  if (tools.some(({ name, strict }) => !WORD.test(name ?? '') || strict !== false)) return 'tools: invalid schema';
  const idsOf = (wanted) => input.filter(({ type }) => type === wanted).map(({ call_id }) => call_id);
  if (idsOf('function_call').join() !== idsOf('function_call_output').join()) return 'No tool output found for a call';
  for (const [index, item] of input.entries()) {
    const next = input[index + 1];
    if (item.type && !/^(reasoning|function_call(_output)?)$/.test(item.type)) return 'unknown item type';
    if (item.id && !body.store && !item.encrypted_content) return `Item with id '${item.id}' not found`;
    if (item.type === 'reasoning' && !item.summary) return 'Missing required parameter: summary';
    if (item.type === 'reasoning' && (!next || next.role === 'user')) return 'reasoning without its following item';
    if (item.type === 'function_call' && (typeof item.arguments !== 'string' || item.call_id.length > 64)) {
      return 'function_call: invalid';
    }
    const parts = [item.content, item.output].filter(Array.isArray).flat();
    if (parts.some(({ type, image_url }) => type !== 'input_text' && !image_url?.startsWith?.('data:image/'))) {
      return 'invalid content part';
    }
  }
  const fields = 'model stream store include reasoning max_output_tokens prompt_cache_key instructions';
  return unknownField(body, `${fields} tools tool_choice input`);
}

/** A step is a list of `message` pieces, or `{ pieces, last }` with fields for the closing line. */
export function startOllama(steps, shown = {}) {
  const play = (step = [{ content: 'done' }], response) => {
    const { pieces = step, last } = step;
    const lines = pieces.map((message) => ({ message: { role: 'assistant', content: '', ...message }, done: false }));
    lines.push({ done: true, done_reason: 'stop', prompt_eval_count: 40, eval_count: 7, ...last });
    response.writeHead(200, { 'content-type': 'application/x-ndjson' });
    response.end(lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  };
  return startVendor('/api/chat', steps, (body) => ollamaFault(body, shown), play, { '/api/show': shown });
}

function ollamaFault({ model, messages, think, tools }, { capabilities = ['tools', 'thinking'] }) {
  if (think && !capabilities.includes('thinking')) return `"${model}" does not support thinking`;
  if (tools && !capabilities.includes('tools')) return `${model} does not support tools`;
  for (const { content, images = [], tool_calls = [] } of messages) {
    if (typeof content !== 'string') return 'cannot unmarshal array into Go struct field content of type string';
    if (images.some((image) => !/^[\w+/=]+$/.test(image))) return 'illegal base64 data';
    if (tool_calls.some((call) => typeof call.function.arguments !== 'object')) return 'cannot unmarshal arguments';
  }
  return undefined;
}
