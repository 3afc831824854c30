import type { ProviderName } from '../protocol/providers.ts';

/** The choice of model as the user made it; src/models fills in the defaults. */
export interface ModelSettings {
  readonly provider?: ProviderName;
  readonly baseUrl?: string;
  readonly model?: string;
  readonly contextWindow?: number;
  readonly maxOutputTokens?: number;
  /** Whether it gets the help for small models, whatever its size. */
  readonly smallModel?: boolean;
  readonly reasoning?: 'off' | 'low' | 'medium' | 'high';
  /** How long the server may stay silent, before the headers or between pieces. */
  readonly modelTimeoutSeconds?: number;
  /** The `llama-server` program, for the `local` provider. */
  readonly llamaServer?: string;
  /** The workspace's own settings chose `baseUrl`, so no key of the user's may be sent there. */
  readonly addressFromWorkspace?: boolean;
  /** The workspace's own settings chose the provider, or a chat switched to it, so `PADDOCK_API_KEY` may be another's. */
  readonly withoutGeneralKey?: boolean;
}
