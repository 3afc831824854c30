import type { JsonObject } from '../base/json.ts';
import { joinRedacted, safe } from '../security/secrets/compose.ts';
import type { ModelFailure } from './failures.ts';
import { objectIn } from './loose-json.ts';
import type { Message } from './model-types.ts';

const REFUSES_IMAGES = /image|vision|multi-?modal/i;
const REFUSES_SEAL = /signature|encrypted.content|thinking.{0,40}cannot be modified|'rs_\w+'/i;
const REFUSES_EFFORT = /unexpected reasoning effort/i;

const REFUSES_REASONING = /\breasoning(_content|_details)?\b.{0,60}(unsupported|not (permitted|allowed|supported))/i;

/** What one server has refused, and later requests therefore leave out. Each fallback is made once, and reported. */
export class Fallbacks {
  readonly #origin: string;
  readonly #fields = new Set<string>();
  readonly #withoutImages = new WeakSet<Message>();
  readonly #withoutReasoning = new WeakSet<Message>();
  #noSummary = false;
  #noReasoning = false;

  constructor(origin: string) {
    this.#origin = origin;
  }

  /** The history as this server may see it: never with the reasoning of another. */
  messages(messages: readonly Message[]): Message[] {
    return messages.map((message) => {
      if (message.role !== 'assistant') {
        if (!this.#withoutImages.has(message)) return message;
        const text = joinRedacted([message.text, safe`\n(An image is left out here: the model did not accept it.)`]);
        return { ...message, text, images: undefined };
      }
      const refused = this.#noReasoning || this.#withoutReasoning.has(message);
      const own = <Part extends { origin: string }>(part?: Part) =>
        !refused && part?.origin === this.#origin ? part : undefined;
      return { ...message, reasoning: own(message.reasoning), sealed: own(message.sealed) };
    });
  }

  body(body: JsonObject): JsonObject {
    const kept = Object.fromEntries(Object.entries(body).filter(([field]) => !this.#fields.has(field)));
    if (this.#noSummary && kept.reasoning) kept.reasoning = { ...objectIn(kept.reasoning), summary: undefined };

    return kept;
  }

  /** Gives up what the server complained of, if a request can do without it, and says what that was. */
  make(
    failure: ModelFailure,
    messages: readonly Message[],
    sent: JsonObject,
    optional: readonly string[],
  ): string | undefined {
    const { complaint } = failure;
    if (!complaint || failure.code === 'context_overflow') return undefined;
    if (REFUSES_IMAGES.test(complaint) && this.leaveOutImages(messages)) return 'the images';

    // OpenAI answers 404 for reasoning that it cannot place, and a chat template's refusal comes as a 500.
    const isRefusal = ['model_rejected', 'model_not_found'].includes(failure.code) || REFUSES_EFFORT.test(complaint);
    if (!isRefusal) return undefined;
    const reasoned = messages.filter((message) => this.#hasOwnReasoning(message));
    if (REFUSES_SEAL.test(complaint) && mark(this.#withoutReasoning, reasoned)) return 'its earlier reasoning';
    if (REFUSES_REASONING.test(complaint) && reasoned.length > 0 && !this.#noReasoning && !sent.reasoning) {
      this.#noReasoning = true;
      return 'its earlier reasoning';
    }
    if (/summar(y|ies)/.test(complaint) && objectIn(sent.reasoning).summary) {
      this.#noSummary = true;
      return 'reasoning summaries';
    }
    const field = optional.find((name) => sent[name] !== undefined && isNamedIn(complaint, name));
    if (field) this.#fields.add(field);
    // Some servers complain only of the content's type.
    return field ?? (failure.code === 'model_rejected' && this.leaveOutImages(messages) ? 'the images' : undefined);
  }

  /** False when there are none left. */
  leaveOutImages(messages: readonly Message[]): boolean {
    return mark(this.#withoutImages, messages.filter(hasImages));
  }

  #hasOwnReasoning(message: Message): boolean {
    return message.role === 'assistant' && [message.sealed?.origin, message.reasoning?.origin].includes(this.#origin);
  }
}

function isNamedIn(complaint: string, field: string): boolean {
  return new RegExp(`\\b${field.replaceAll('_', '[_ ]')}(ing)?\\b`).test(complaint);
}

function hasImages(message: Message): boolean {
  return message.role !== 'assistant' && Boolean(message.images?.length);
}

function mark(marked: WeakSet<Message>, messages: readonly Message[]): boolean {
  const fresh = messages.filter((message) => !marked.has(message));
  for (const message of fresh) marked.add(message);
  return fresh.length > 0;
}
