import type { IncomingHttpHeaders } from 'node:http';
import { type ErrorDetails, messageOf, PaddockError, systemCode } from '../base/errors.ts';
import { tryParse } from '../base/json.ts';
import { counted } from '../base/wording.ts';
import { type Endpoint, shownAddress } from './endpoint.ts';
import { countIn, objectIn, textIn } from './loose-json.ts';

interface FailureDetails extends ErrorDetails {
  /** How many attempts this kind of failure is worth, the first included. */
  readonly attempts?: number;
  readonly waitMs?: number;
  /** The server's own words, for a request that it found fault with. */
  readonly complaint?: string;
  readonly status?: number;
}

/** One attempt that failed. */
export class ModelFailure extends PaddockError {
  readonly attempts: number;
  readonly waitMs: number | undefined;
  readonly complaint: string | undefined;
  readonly status: number | undefined;

  constructor(code: string, message: string, details: FailureDetails) {
    super(code, message, details);
    this.attempts = details.attempts ?? 1;
    this.waitMs = details.waitMs;
    this.complaint = details.complaint;
    this.status = details.status;
  }
}

const ATTEMPTS = { busy: 8, broken: 5, unreachable: 3, silent: 2, malformed: 4 };
const MAX_WAIT_MS = 120_000;
const MAX_QUOTED = 600;
const TRY_LATER = 'try again later; `--continue` picks the chat up where it stopped';

const OVERFLOW = new RegExp(
  [
    /context[ _](length|size|window|limit)|request_too_large|too many (input )?tokens(?!,? please wait)/,
    /(prompt|input|message)s? (is |are )?too long|(maximum|range of)( allowed)? (prompt|input) length/,
    /(prompt|input)\b.{0,40}exceed(s|ed)\b.{0,30}(limit|length|maximum)|exceeds the maximum number of tokens/,
    /exceeded model token limit|reduce the length of the (messages|prompt)|token limit exceeded/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);
/** It names the window too, but the request would fit with a lower limit on the reply. */
const OUTPUT_CAP =
  /max_(?:\w+_)?tokens\W{0,3}(?:must be (?:less than or equal to|at most|<=)|is too large.{0,60}at most|\d+ >|value.{0,40}range of max_tokens is \[1,)\W{0,3}(\d+)/i;
const MALFORMED_CALL = /tool_use_failed|failed to (call a function|parse tool call)|output_parse_failed/i;
/** Gemini says what ran out, and for how long, only in the body. */
const DAILY_QUOTA = /"quotaId":\s*"\w*PerDay/;
const RETRY_DELAY = /"retryDelay":\s*"([\d.]+)s"/;
const NO_CREDIT = /insufficient_quota|billing|credit balance/i;
/** Anthropic reports an empty account, and a spending limit, as a bad request. */
const NO_CREDIT_AS_BAD_REQUEST = /credit balance is too low|reached your.{0,40}usage limits/i;
/** One request that is over the account's limit for a minute, which no wait mends. */
const OVER_RATE_LIMIT = /request too large for.*tokens per min/i;
const NO_TOOLS = /does not support tools|requires --jinja|enable-auto-tool-choice|support tool use/i;

/** The errors that arrive inside a stream have a type in place of a status. */
const STATUS_OF_TYPE: readonly [RegExp, number][] = [
  [/rate_limit|insufficient_quota/, 429],
  [/overloaded/, 529],
  [/authentication|permission/, 401],
  [/invalid_|context_length|exceed_context|_policy/, 400],
];

export function streamFailure(endpoint: Endpoint, error: unknown): ModelFailure {
  const { code, type } = objectIn(error);
  const named = STATUS_OF_TYPE.find(([pattern]) => pattern.test(`${textIn(code)} ${textIn(type)}`))?.[1];
  const status = countIn(code) >= 400 && countIn(code) < 600 ? countIn(code) : (named ?? 500);
  return statusFailure(endpoint, status, {}, JSON.stringify({ error }));
}

export function statusFailure(
  endpoint: Endpoint,
  status: number,
  headers: IncomingHttpHeaders,
  body: string,
): ModelFailure {
  const complaint = complaintIn(body, endpoint.key);
  const message = `${shownAddress(endpoint)} answered ${status}${complaint && `: ${complaint}`}`;
  const fail = (code: string, hint: string, more?: FailureDetails) =>
    new ModelFailure(code, message, { hint, status, ...more });
  if (status >= 300 && status < 400) {
    const target = textIn(headers.location).replace(/\?.*/, '');
    return fail('model_redirect', `redirects are not followed; if you trust ${target}, make that the base URL`);
  }
  if (status === 401 || status === 403) return fail('model_key', endpoint.keyHint);
  if (status === 429 && DAILY_QUOTA.test(body)) {
    return fail('model_quota', "today's quota is used up; try again tomorrow, or use another model");
  }
  if (isOutOfCredit(status, headers, body)) {
    return fail('model_quota', "check the account's credit and spending limits");
  }
  if (status === 429 && OVER_RATE_LIMIT.test(body)) {
    return fail('model_rate_limit', "set --context-window below that limit, or raise the account's rate limit");
  }
  if (
    status === 413 ||
    (status !== 429 && OVERFLOW.test(body) && !outputCapIn(complaint) && !MALFORMED_CALL.test(body))
  ) {
    return fail('context_overflow', "set --context-window to the server's real size, or start a new chat", {
      complaint,
    });
  }
  if (MALFORMED_CALL.test(body)) {
    return fail('model_unavailable', 'the model keeps writing broken calls; try a stronger one', {
      attempts: ATTEMPTS.malformed,
      waitMs: 0,
    });
  }
  if (NO_TOOLS.test(body)) {
    const hint = 'choose a model with a tool template; llama.cpp needs --jinja, and vLLM --enable-auto-tool-choice';
    return fail('model_without_tools', hint);
  }
  if (status === 404) return fail('model_not_found', notFoundHint(endpoint), { complaint });
  if (status < 500 && ![408, 409, 425, 429].includes(status)) {
    return fail('model_rejected', 'check the model name, the provider and the model settings', { complaint });
  }
  const waitMs = requestedWait(headers) ?? (Number(RETRY_DELAY.exec(body)?.[1]) * 1000 || undefined);
  if (waitMs !== undefined && waitMs > MAX_WAIT_MS) {
    return fail('model_rate_limit', `it asks to wait until ${resetTime(waitMs)}; try again then, or use another model`);
  }
  const attempts = [429, 503, 529].includes(status) ? ATTEMPTS.busy : ATTEMPTS.broken;
  return fail(status === 429 ? 'model_rate_limit' : 'model_unavailable', TRY_LATER, { attempts, waitMs, complaint });
}

function isOutOfCredit(status: number, headers: IncomingHttpHeaders, body: string): boolean {
  if (status === 400) return NO_CREDIT_AS_BAD_REQUEST.test(body);
  return (
    status === 402 || (status === 429 && NO_CREDIT.test(body) && !headers['retry-after'] && !RETRY_DELAY.test(body))
  );
}

export function connectionFailure(endpoint: Endpoint, error: unknown): ModelFailure {
  const code = systemCode(error) ?? '';
  const message = `cannot reach ${shownAddress(endpoint)}: ${messageOf(error) || code}`;
  const fail = (hint: string, attempts: number) =>
    new ModelFailure('model_unreachable', message, { hint, attempts, cause: error });
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) return fail('for a private authority, set NODE_EXTRA_CA_CERTS', 1);
  if (/^(EPROTO|ERR_SSL|HPE_)/.test(code)) return fail('check whether the address should be http or https', 1);
  if (code !== 'ECONNREFUSED' && code !== 'ENOTFOUND') return fail('check the network and the proxy', ATTEMPTS.broken);
  const hint =
    endpoint.provider === 'ollama' ? 'start it with `ollama serve`' : 'start the server, or check --base-url';
  return fail(hint, ATTEMPTS.unreachable);
}

export function brokenStream(endpoint: Endpoint, how: string): ModelFailure {
  const message = `the reply from ${shownAddress(endpoint)} ${how}`;
  return new ModelFailure('model_stream', message, { hint: TRY_LATER, attempts: ATTEMPTS.broken });
}

export function endlessReply(endpoint: Endpoint, limit: number): ModelFailure {
  const message = `the reply from ${shownAddress(endpoint)} ran far past its limit of ${counted(limit, 'token')}`;
  const hint = 'check that the server obeys its output limit, or raise maxOutputTokens in the settings';
  return new ModelFailure('model_stream', message, { hint });
}

export function silence(endpoint: Endpoint, seconds: number): ModelFailure {
  const hint = 'if the model is just slow, raise modelTimeoutSeconds in the settings';
  const message = `${shownAddress(endpoint)} was silent for ${seconds} s`;
  return new ModelFailure('model_timeout', message, { hint, attempts: ATTEMPTS.silent });
}

/** The size of the window, where a complaint about a long request names it. */
export function windowNamedIn(complaint: string): number | undefined {
  const pattern = /(?:maximum context length is|context size \(|context length of only|tokens > )\s*(\d{3,})/;
  return Number(pattern.exec(complaint)?.[1]) || undefined;
}

/** The most that a reply may be asked to hold, where a complaint names it. */
export function outputCapIn(complaint: string): number | undefined {
  return Number(OUTPUT_CAP.exec(complaint)?.[1]) || undefined;
}

function notFoundHint({ provider, model }: Endpoint): string {
  if (provider === 'ollama') return `fetch it with \`ollama pull ${model}\`, or see \`ollama list\``;
  return "check the model's name and the base URL, which usually ends in /v1";
}

function complaintIn(body: string, key: string | undefined): string {
  const parsed = tryParse(body);
  const { error, message, detail } = objectIn(Array.isArray(parsed) ? parsed[0] : parsed);
  const said = textIn(objectIn(error).message) || textIn(error) || textIn(message) || textIn(detail) || body;
  // OpenAI often names the field at fault only beside its message.
  const field = textIn(objectIn(error).param);
  // A gateway passes the host's own error on beside a general one.
  const passedOn = textIn(objectIn(objectIn(error).metadata).raw);
  const named = passedOn
    ? `${said}: ${complaintIn(passedOn, key)}`
    : said.includes(field)
      ? said
      : `${said} (${field})`;
  const line = (key ? named.replaceAll(key, '[key]') : named).replace(/\s+/g, ' ').trim();
  return line.length > MAX_QUOTED ? `${line.slice(0, MAX_QUOTED)}…` : line;
}

function requestedWait(headers: IncomingHttpHeaders): number | undefined {
  const exact = Number.parseFloat(textIn(headers['retry-after-ms']));
  if (exact >= 0) return exact;
  const value = headers['retry-after'];
  if (!value) return undefined;
  const wait = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000;
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

function resetTime(waitMs: number): string {
  const time = new Date(Date.now() + waitMs);
  return Number.isNaN(time.getTime()) ? 'a time that is no date' : time.toISOString().replace(/\.\d+Z$/, 'Z');
}
