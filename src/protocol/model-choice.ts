import type { ProviderName } from './providers.ts';
import { grouped } from '../base/wording.ts';

export interface ModelChoice {
  readonly provider: ProviderName;
  readonly baseUrl?: string;
  readonly model: string;
}

export interface ListedModel {
  readonly name: string;
  readonly contextWindow?: number;
  readonly maxOutputTokens?: number;
  /** US dollars for a million tokens. */
  readonly price?: { readonly input: number; readonly output: number };
}

/** Such as `1,000,000 tokens · $2 in, $10 out`. */
export function describeModel({ contextWindow, price }: ListedModel): string {
  const parts = [
    contextWindow && `${grouped(contextWindow)} tokens`,
    price && `$${price.input} in, $${price.output} out`,
  ];
  return parts.filter(Boolean).join(' · ');
}

/** A place where a model can be had. */
export interface ModelSource {
  readonly name: string;
  readonly provider: ProviderName;
  readonly baseUrl?: string;
  /** Its current models. The first is the one to offer. */
  readonly models: readonly string[];
  /** What the catalogue knows of them. */
  readonly details?: readonly ListedModel[];
  /** It runs on this machine, or its key is known, so choosing it is all that is left to do. */
  readonly isReady: boolean;
}
