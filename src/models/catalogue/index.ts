// What is known of hosted models. `npm run catalogue` writes the data; a server's own figure, and the user's, come first.
import type { ListedModel } from '../../protocol/model-choice.ts';
import { HOSTED_PROVIDERS, type ProviderName } from '../../protocol/providers.ts';
import { EFFORTS, type ModelFacts } from '../model-facts.ts';
import data from './models.json';

/** Dollars for a million tokens, in a request whose prompt has more than `above`. */
type PriceRow = [above: number, input: number, cachedInput: number, cacheWrite: number, output: number];
/** The letters: `c` for a current model, `i` for images, and the first of each effort of reasoning that it takes. */
type Row = [name: string, contextWindow: number, maxOutputTokens: number, letters: string, ...prices: PriceRow[]];

const SECTIONS = data.providers as unknown as Partial<Record<ProviderName, Row[]>>;

export const CATALOGUE_DATE: string = data.source.date;

/** The provider's current models, the one to offer first. */
export function currentModels(provider: ProviderName): ListedModel[] {
  const rows = (SECTIONS[provider] ?? []).filter(([, , , letters]) => letters.includes('c'));
  return rows.map(([name, contextWindow, maxOutputTokens, , price]) => ({
    name,
    contextWindow,
    maxOutputTokens,
    price: price && { input: price[1], output: price[4] },
  }));
}

/** Prices and abilities hold only where the provider itself lists the model. Another host of it tells its limits alone. */
export function factsOf(provider: ProviderName, model: string): ModelFacts | undefined {
  const undated = model.replace(/-\d{4}-?\d\d-?\d\d$/, '');
  const own = SECTIONS[provider] ?? [];
  const row = own.find(([name]) => name === model) ?? own.find(([name]) => name === undated);
  if (!row) return limitsElsewhere(undated);
  const [, contextWindow, maxOutputTokens, letters, ...prices] = row;
  return {
    contextWindow,
    maxOutputTokens,
    takesImages: letters.includes('i'),
    efforts: EFFORTS.filter((effort) => letters.includes(effort.charAt(0))),
    prices: prices.map(([above, input, cachedInput, cacheWrite, output]) => ({
      above,
      input,
      cachedInput,
      cacheWrite,
      output,
    })),
  };
}

/** Hosts write one model's name with another prefix, tag or case, and with dots or dashes in its version. */
function limitsElsewhere(model: string): ModelFacts | undefined {
  const bare = model.toLowerCase().replace(/^.*\/|[:@].*/g, '');
  const spellings = [bare, bare.replace(/(\d)-(\d)(?!\w)/, '$1.$2'), bare.replace(/(\d)\.(\d)/, '$1-$2')];
  const rows = HOSTED_PROVIDERS.flatMap((provider) => SECTIONS[provider] ?? []);
  // A row without a price may be a router's, whose name ("auto") says nothing about a model elsewhere.
  const row = rows.find((each) => spellings.includes(each[0].slice(each[0].indexOf('/') + 1)) && each[4]);
  return row && { contextWindow: row[1], maxOutputTokens: row[2] };
}
