import { withFittingSeals } from './seals.ts';
import { loadProtocol } from './protocols/index.ts';
import { factsOf } from './catalogue/index.ts';
import { ServerQuirks } from './quirks.ts';
import { PROVIDER, type ProviderName } from '../protocol/providers.ts';
import { type ModelFacts, UNKNOWN_MODEL, costOf, nearestEffort } from './model-facts.ts';
import { asGuided, guidanceFor, readStep, showingThoughts } from './guided.ts';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../base/json.ts';
import { counted, grouped } from '../base/wording.ts';
import type { ModelSettings } from '../config/model-settings.ts';
import { SMALL_WINDOW } from '../protocol/choices.ts';
import { Draft } from './draft.ts';
import { shownAddress } from './endpoint.ts';
import { exchange, type Line, MOST_CHARACTERS_A_TOKEN } from './exchange.ts';
import { ModelFailure, outputCapIn, windowNamedIn } from './failures.ts';
import { Fallbacks } from './fallbacks.ts';
import { objectsIn } from './loose-json.ts';
import type { Model, ModelEvent, ModelRequest, Reply, ToolCall } from './model-types.ts';
import { type Protocol, SLOT } from './protocols/protocol.ts';
import { recoverCalls } from './text-calls.ts';

/** What the server has said about itself. It may say so after the first request has left. */
export interface ServerFacts {
  contextWindow?: number;
  /** It can hold a reply to the grammar of a call. */
  constrains?: boolean;
  /** The number of the model's weights. */
  parameters?: number;
}

type Listener = (event: ModelEvent) => void;

const SMALL_BELOW_PARAMETERS = 5e9;
/** More than a step needs. Some providers hold the whole limit against a rate or a balance. */
const USUAL_OUTPUT_TOKENS = 32_000;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 30_000;

/** A model behind any of the protocols: retries, fallbacks, and what every reply needs afterwards. */
export class Client implements Model {
  readonly provider: ProviderName;
  readonly name: string;
  readonly origin: string;
  readonly facts: ServerFacts = {};
  readonly #line: Omit<Line, 'protocol'>;
  readonly #known: ModelFacts;
  readonly #quirks: ServerQuirks;
  #outputCap = Infinity;
  readonly #settings: ModelSettings;
  readonly #fallbacks: Fallbacks;
  readonly #usedIds = new Set<string>();
  #warnedOfTruncation = false;

  constructor(line: Omit<Line, 'protocol'>, settings: ModelSettings) {
    this.provider = line.endpoint.provider;
    this.name = line.endpoint.model;
    this.origin = `${this.provider} ${shownAddress(line.endpoint)} ${this.name}`;
    this.#line = line;
    this.#known = factsOf(this.provider, this.name) ?? UNKNOWN_MODEL;
    this.#quirks = new ServerQuirks(this.provider, this.name, PROVIDER[this.provider].protocol);
    this.#settings = settings;
    this.#fallbacks = new Fallbacks(this.origin);
  }

  get contextWindow(): number {
    const { contextWindow: chosen } = this.#settings;
    const { contextWindow: loaded } = this.facts;
    return chosen ? Math.min(chosen, loaded ?? chosen) : (loaded ?? this.#known.contextWindow);
  }

  get maxOutputTokens(): number {
    const fitting = Math.min(this.#known.maxOutputTokens, USUAL_OUTPUT_TOKENS, Math.floor(this.contextWindow / 4));
    return this.#settings.maxOutputTokens ?? fitting;
  }

  get isSmall(): boolean {
    const { parameters } = this.facts;
    return (
      this.#settings.smallModel ??
      (parameters ? parameters < SMALL_BELOW_PARAMETERS : this.contextWindow <= SMALL_WINDOW)
    );
  }

  get isGuided(): boolean {
    return this.isSmall && this.facts.constrains === true;
  }

  async reply(request: ModelRequest, onEvent: Listener, signal: AbortSignal): Promise<Reply> {
    if (this.#known.takesImages === false && this.#fallbacks.leaveOutImages(request.messages)) {
      onEvent({ type: 'warning', message: `${this.name} takes no images, so they are left out` });
    }
    const mayCall = request.toolChoice === 'auto' && request.tools.length > 0;
    if (this.isGuided && mayCall) return this.#persist(request, true, onEvent, signal);
    const reply = await this.#persist(request, false, onEvent, signal);
    if (!this.facts.constrains || reply.stop !== 'done' || !reply.calls.some(({ fault }) => fault)) return reply;
    onEvent({ type: 'retry', message: 'a tool call was malformed; asking again under its grammar', discard: true });
    const second = await this.#persist(request, true, onEvent, signal);
    if (!reply.usage || !second.usage) return second;
    return {
      ...second,
      usage: { ...second.usage, outputTokens: reply.usage.outputTokens + second.usage.outputTokens },
    };
  }

  close(): Promise<void> {
    return this.#line.transport.close();
  }

  async #persist(
    request: ModelRequest,
    wantsGuidance: boolean,
    onEvent: Listener,
    signal: AbortSignal,
  ): Promise<Reply> {
    const onWait = (seconds: number) =>
      onEvent({ type: 'wait', message: `still waiting for the model, silent for ${seconds} s` });
    for (let attempt = 1; ;) {
      const isGuided = wantsGuidance && this.facts.constrains === true;
      const draft = new Draft(isGuided ? showingThoughts(onEvent) : onEvent);
      const quirks = this.#quirks.current;
      const protocol = await loadProtocol(quirks.protocol);
      const { messages, history } = quirks.sealsHistory
        ? withFittingSeals(request)
        : { ...request, history: undefined };
      const body = this.#encode({ ...request, messages }, protocol, isGuided);
      try {
        const { maxOutputTokens } = request;
        await exchange({ ...this.#line, protocol }, { body: serialise(body), maxOutputTokens, onWait, signal }, draft);
        signal.throwIfAborted();
        this.#noticeTruncation(request, draft, onEvent);
        const reply = this.#finish(request, draft, isGuided, history);
        if (isGuided && reply.text) onEvent({ type: 'text', text: reply.text });
        return reply;
      } catch (error) {
        if (signal.aborted || !(error instanceof ModelFailure)) throw error;
        const discard = draft.hasShownAnything;
        const remedy = this.#adapt(error, request, body, protocol);
        if (remedy) {
          onEvent({ type: 'retry', message: `${error.message}; asking again ${remedy}`, discard });
          continue;
        }
        if (error.code === 'context_overflow') {
          this.facts.contextWindow = windowNamedIn(error.message) ?? this.facts.contextWindow;
        }
        if (attempt >= error.attempts) throw error;
        const waitMs = error.waitMs ?? backoff(attempt);
        const plan = `attempt ${++attempt} of ${error.attempts} in ${Number((waitMs / 1000).toFixed(1))} s`;
        onEvent({ type: 'retry', message: `${error.message}; ${plan}`, discard, cause: error.message });
        await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
      }
    }
  }

  /** Changes what the server complained of, if that can be done, and says how. */
  #adapt(failure: ModelFailure, request: ModelRequest, sent: JsonObject, { optional }: Protocol): string | undefined {
    const { complaint, status = 0, code } = failure;
    if (complaint === undefined || code === 'context_overflow') return undefined;
    const cap = outputCapIn(complaint);
    if (cap && cap < Math.min(this.#outputCap, request.maxOutputTokens)) {
      this.#outputCap = cap;
      return `with a limit of ${counted(cap, 'token')}`;
    }
    const learnt = this.#quirks.learn(status, complaint);
    if (learnt) return learnt;
    const givenUp = this.#fallbacks.make(failure, request.messages, sent, optional);
    if (givenUp === 'response_format') this.facts.constrains = false;
    return givenUp && `without ${givenUp}`;
  }

  #encode(request: ModelRequest, protocol: Protocol, isGuided: boolean) {
    const quirks = this.#quirks.current;
    const messages = this.#fallbacks.messages(request.messages);
    const wishes = {
      model: this.name,
      quirks,
      reasoning: quirks.effort ?? nearestEffort(this.#settings.reasoning, this.#known),
      contextWindow: this.contextWindow,
      guidance: isGuided ? guidanceFor(request) : undefined,
    };
    const sent = { ...request, messages, maxOutputTokens: Math.min(request.maxOutputTokens, this.#outputCap) };
    return this.#fallbacks.body(protocol.encode(isGuided ? asGuided(sent) : sent, wishes));
  }

  #finish(request: ModelRequest, draft: Draft, isGuided: boolean, history: string | undefined): Reply {
    const { reasoning, stop = 'done', sealed: blocks } = draft;
    const usage = draft.usage && {
      ...draft.usage,
      dollars: draft.usage.dollars ?? (this.provider === 'local' ? 0 : costOf(draft.usage, this.#known)),
    };
    // The provider has judged the whole reply, its calls included.
    if (stop === 'refused') return { text: draft.text, reasoning, calls: [], stop, usage };
    const step = isGuided && readStep({ text: draft.text, stop });
    if (step) return { ...step, calls: this.#withUniqueIds(step.calls, request), stop, usage };
    let { text } = draft;
    let calls: readonly ToolCall[] = request.toolChoice === 'none' ? [] : draft.finishedCalls();
    if (calls.length === 0 && stop === 'done' && request.toolChoice === 'auto' && request.tools.length > 0) {
      const recovered = recoverCalls(text.trim() ? text : reasoning, request);
      calls = recovered?.calls ?? calls;
      if (recovered && text.trim()) text = recovered.text;
    }
    const isWorthKeeping = objectsIn(blocks).some(
      ({ type, phase }) => phase ?? (type !== SLOT.text && type !== SLOT.call),
    );
    const sealed = isWorthKeeping ? { origin: this.origin, blocks, history } : undefined;
    return { text, reasoning, sealed, calls: this.#withUniqueIds(calls, request), stop, usage };
  }

  #withUniqueIds(calls: readonly ToolCall[], { messages }: ModelRequest): ToolCall[] {
    for (const message of messages) if (message.role === 'tool') this.#usedIds.add(message.callId);
    return calls.map((call) => {
      // Nine letters and digits are the one form that every vendor takes.
      const id = call.id && !this.#usedIds.has(call.id) ? call.id : `c${randomBytes(4).toString('hex')}`;
      this.#usedIds.add(id);
      return { ...call, id };
    });
  }

  #noticeTruncation({ system, messages }: ModelRequest, { usage }: Draft, onEvent: Listener): void {
    if (this.#warnedOfTruncation || !usage?.inputTokens || usage.inputTokens < 1024) return;
    const characters = messages.reduce((sum, { text }) => sum + text.length, system.length);
    if (usage.inputTokens * MOST_CHARACTERS_A_TOKEN >= characters) return;
    this.#warnedOfTruncation = true;
    const message =
      `the server counted ${grouped(usage.inputTokens)} tokens for a prompt of ${grouped(characters)} characters, ` +
      "so it has probably dropped part of the chat; raise the server's context size, or set --context-window to it";
    onEvent({ type: 'warning', message });
  }
}

function backoff(attempt: number): number {
  return Math.min(FIRST_BACKOFF_MS * 2 ** (attempt - 1), MAX_BACKOFF_MS) * (0.75 + Math.random() / 4);
}

/** Vendors refuse half of a surrogate pair, which clipping can leave. JSON.stringify escapes only such halves. */
function serialise(body: JsonObject): string {
  const text = JSON.stringify(body);
  if (!text.includes('\\ud')) return text;
  return text.replace(/\\\\|\\ud[89a-f][\da-f]{2}/g, (escape) => (escape === '\\\\' ? escape : '\ufffd'));
}
