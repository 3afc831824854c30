import { randomUUID } from 'node:crypto';
import {
  type CallToolResult,
  type InputRequiredResult,
  type ServerContext,
  inputRequired,
  inputResponse,
} from '@modelcontextprotocol/server';
import { type Elicit, QUESTION_LIFETIME_MS, type Reply } from './elicitation.ts';
import { mcpRefusal } from './results.ts';

type Outcome = CallToolResult | InputRequiredResult;

/** One call, which may span several requests. */
export interface Trip {
  readonly signal: AbortSignal;
  readonly elicit: Elicit;
  /** The request that is waiting for the call, if one is. */
  readonly request: ServerContext | undefined;
}

const INPUT_KEY = 'approval';

/**
 * In the current revision a question is a result, and its answer comes with a retry. The call itself is kept waiting
 * meanwhile, so that a command that asks for a host halfway is never run twice, and a yes fits only its own question.
 */
export class RoundTrips {
  readonly #waiting = new Map<string, (request: ServerContext) => Promise<Outcome>>();

  serve(request: ServerContext, work: (trip: Trip) => Promise<CallToolResult>): Promise<Outcome> {
    const state = request.mcpReq.requestState();
    if (typeof state !== 'string') return new WaitingCall(this.#waiting).start(request, work);
    const resume = this.#waiting.get(state);
    this.#waiting.delete(state);
    const expired = 'That question has expired, and the call went on without a yes. Inspect before you repeat it.';
    return resume?.(request) ?? Promise.resolve(mcpRefusal('outcome_unknown', expired));
  }
}

class WaitingCall implements Trip {
  request: ServerContext | undefined;
  readonly #controller = new AbortController();
  readonly #waiting: Map<string, (request: ServerContext) => Promise<Outcome>>;
  #result: Promise<CallToolResult> | undefined;
  #interrupt: ((question: InputRequiredResult) => void) | undefined;

  constructor(waiting: Map<string, (request: ServerContext) => Promise<Outcome>>) {
    this.#waiting = waiting;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  start(request: ServerContext, work: (trip: Trip) => Promise<CallToolResult>): Promise<Outcome> {
    this.request = request;
    this.#result = work(this);
    return this.#attend(request, this.#result);
  }

  readonly elicit: Elicit = (form) => {
    const interrupt = this.#interrupt;
    const result = this.#result;
    if (!interrupt || !result) return Promise.resolve(undefined);
    this.#interrupt = undefined;
    const requestState = randomUUID();
    return new Promise((answer) => {
      const expiry = setTimeout(() => {
        this.#waiting.delete(requestState);
        answer(undefined);
      }, QUESTION_LIFETIME_MS).unref();
      this.#waiting.set(requestState, (retry) => {
        clearTimeout(expiry);
        answer(replyIn(retry));
        return this.#attend(retry, result);
      });
      interrupt(inputRequired({ requestState, inputRequests: { [INPUT_KEY]: inputRequired.elicit(form) } }));
    });
  };

  async #attend(request: ServerContext, result: Promise<CallToolResult>): Promise<Outcome> {
    const { signal } = request.mcpReq;
    const cancel = (): void => this.#controller.abort();
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    this.request = request;
    try {
      return await Promise.race([result, new Promise<Outcome>((resolve) => (this.#interrupt = resolve))]);
    } finally {
      signal.removeEventListener('abort', cancel);
      this.request = undefined;
      this.#interrupt = undefined;
    }
  }
}

function replyIn({ mcpReq }: ServerContext): Reply | undefined {
  const response = inputResponse(mcpReq.inputResponses, INPUT_KEY);
  return response.kind === 'elicit' ? response : undefined;
}
