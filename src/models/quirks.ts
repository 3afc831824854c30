// How servers differ within a protocol. The protocols read `Quirks`, and never a provider's or a model's name.
import type { JsonObject } from '../base/json.ts';
import type { ProtocolName, ProviderName } from '../protocol/providers.ts';
import type { Effort } from './model-facts.ts';

export interface Quirks {
  readonly protocol: ProtocolName;
  /** What chat completions calls the output limit. */
  readonly limitField: 'max_tokens' | 'max_completion_tokens';
  /** Where chat completions names the chat, so that its requests reach one cache. */
  readonly cacheKeyField?: string;
  /** It caches only what a request marks. */
  readonly marksCache?: boolean;
  /** It reports usage unasked, and `stream_options` is no field of its API. */
  readonly noStreamOptions?: boolean;
  /** The ids of calls must be nine letters and digits. */
  readonly shortCallIds?: boolean;
  /** A user message may not follow a result. */
  readonly alternates?: boolean;
  /** Every reply must come back with `reasoning_content`, if only an empty one. */
  readonly alwaysReasoning?: boolean;
  /** A reply of calls alone must have `null` for its text. */
  readonly noEmptyText?: boolean;
  /** What stands in for the signature of a call that another model made. */
  readonly unsignedCall?: JsonObject;
  /** A signature covers all that came before it, and is refused once that has changed. */
  readonly sealsHistory?: boolean;
  /** It thinks within a budget of tokens, and takes no effort. */
  readonly thinkingBudget?: boolean;
  /** Ollama's `think` is an effort for it, not a switch. */
  readonly thinkingLevels?: boolean;
  /** It refuses every field about reasoning. */
  readonly noReasoning?: boolean;
  /** The fields that turn reasoning off, where the effort `none` does not. */
  readonly reasoningOff?: JsonObject;
  /** The one effort that it takes, whatever the user chose. */
  readonly effort?: Effort;
}

/** A row holds from the start for its providers and models, and for any other once a server has complained so. */
interface Row {
  readonly quirks: Partial<Quirks>;
  readonly providers?: readonly ProviderName[];
  readonly models?: RegExp;
  readonly complaint?: RegExp;
  /** The protocol in which that complaint is made. By default, chat completions. */
  readonly over?: ProtocolName;
  /** Completes "asking again …". */
  readonly remedy?: string;
}

const MISTRAL = /(mi[sx]|magis|devs|codes|minis|pix|vox)tral/;
const TOOLS_NEED_RESPONSES = /tools with reasoning.effort/i;

/** At the start, a later row overrules an earlier one. After a complaint, the first that changes something counts. */
const TABLE: readonly Row[] = [
  {
    // An Azure deployment may have any name.
    quirks: { limitField: 'max_completion_tokens' },
    providers: ['azure', 'groq'],
    models: /^(gpt-[5-9]|o\d)/,
    complaint: /use .?max_completion_tokens/i,
    remedy: 'with the limit named max_completion_tokens',
  },
  {
    quirks: { limitField: 'max_tokens' },
    complaint: /max_completion_tokens.{0,60}not (permitted|supported)|(unknown|unrecognized).{0,40}max_completion_t/i,
    remedy: 'with the limit named max_tokens',
  },
  { quirks: { protocol: 'responses' }, complaint: TOOLS_NEED_RESPONSES, remedy: 'over the Responses API' },
  { quirks: { effort: 'off' }, complaint: TOOLS_NEED_RESPONSES, remedy: 'with reasoning off' },
  {
    // Gateways without that API, and Azure's models from other makers.
    quirks: { protocol: 'chat-completions' },
    over: 'responses',
    complaint: /^404(?!.*(model|deployment|item))|operation is unsupported|not support.{0,20}responses/i,
    remedy: 'over chat completions',
  },
  { quirks: { noStreamOptions: true }, providers: ['mistral', 'groq'] },
  { quirks: { cacheKeyField: 'prompt_cache_key' }, providers: ['mistral'] },
  { quirks: { cacheKeyField: 'session_id' }, providers: ['openrouter'] },
  { quirks: { marksCache: true }, models: /claude|anthropic\// },
  { quirks: { marksCache: false }, complaint: /cache_control/, remedy: 'without cache marks' },
  {
    quirks: { noEmptyText: true },
    models: /claude|anthropic\//,
    complaint: /text content blocks must|text field.{0,80}is blank/i,
    remedy: 'with no empty text beside calls',
  },
  {
    quirks: { shortCallIds: true },
    providers: ['mistral'],
    models: MISTRAL,
    complaint: /tool.?(call|use)s?\S{0,12}.?ids?\b.{0,120}(length|too long|pattern)/i,
    remedy: 'with shorter ids for the calls',
  },
  {
    quirks: { alternates: true },
    providers: ['mistral'],
    models: MISTRAL,
    complaint: /role 'user' after role 'tool'|roles must alternate/i,
    remedy: 'without a user message straight after a result',
  },
  {
    quirks: { alwaysReasoning: true },
    providers: ['deepseek'],
    complaint: /reasoning_content.{0,60}(must be passed|is missing)|missing .?reasoning_content/i,
    remedy: 'with reasoning_content in every reply',
  },
  { quirks: { reasoningOff: { thinking: { type: 'disabled' } } }, providers: ['deepseek'] },
  {
    // Google documents this word for calls that it did not make.
    quirks: { unsignedCall: { google: { thought_signature: 'skip_thought_signature_validator' } } },
    providers: ['google'],
    complaint: /missing a .?thought.signature/i,
    remedy: "with another model's calls marked as such",
  },
  { quirks: { sealsHistory: true }, models: /claude-(?!3|[a-z]+-4)/ },
  { quirks: { thinkingBudget: true }, models: /claude-(3|[a-z]+-4([-.][015])?(-\d{8}|@|$))/ },
  { quirks: { thinkingLevels: true }, models: /gpt-oss/ },
  { quirks: { noReasoning: true }, models: /^(gpt-[34]|chatgpt)|^gpt-.*-chat/ },
];

/** One server's quirks: those known ahead, and those that its complaints have shown. */
export class ServerQuirks {
  current: Quirks;
  /** Each row is tried once, so that two which undo each other cannot take turns for ever. */
  readonly #tried = new Set<Row>();

  constructor(provider: ProviderName, model: string, protocol: ProtocolName) {
    this.current = { protocol, limitField: 'max_tokens' };
    for (const { quirks, providers, models } of TABLE) {
      const holds = providers?.includes(provider) || models?.test(model.toLowerCase());
      if (holds) this.current = { ...this.current, ...quirks };
    }
  }

  /** Adopts the quirk that the complaint shows, if it is a new one, and says what changes. */
  learn(status: number, complaint: string): string | undefined {
    const changes = (quirks: Partial<Quirks>) =>
      Object.entries(quirks).some(([name, value]) => (this.current[name as keyof Quirks] ?? false) !== value);
    const row = TABLE.find(
      (each) =>
        (each.over ?? 'chat-completions') === this.current.protocol &&
        each.complaint?.test(`${status} ${complaint}`) &&
        !this.#tried.has(each) &&
        changes(each.quirks),
    );
    if (!row) return undefined;
    this.#tried.add(row);
    this.current = { ...this.current, ...row.quirks };
    return row.remedy;
  }
}
