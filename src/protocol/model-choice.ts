import type { ProviderName } from './choices.ts';

export interface ModelChoice {
  readonly provider: ProviderName;
  readonly baseUrl?: string;
  readonly model: string;
}

/** A place where a model can be had. */
export interface ModelSource {
  readonly name: string;
  readonly provider: ProviderName;
  readonly baseUrl?: string;
  /** What it lists, or a few well-known names. The first is the one to offer. */
  readonly models: readonly string[];
  /** It runs on this machine, or its key is known, so choosing it is all that is left to do. */
  readonly isReady: boolean;
}
