import { UsageError } from '../base/errors.ts';
import type { Environment } from '../config/folders.ts';
import type { ModelSettings } from '../config/model-settings.ts';
import type { ProviderName } from '../protocol/choices.ts';

export type RemoteProvider = Exclude<ProviderName, 'local'>;

export interface StoredKey {
  readonly provider: string;
  readonly baseUrl?: string;
  readonly key: string;
}

/** A model at an address, with the one key that may be sent there. */
export interface Endpoint {
  readonly provider: ProviderName;
  readonly model: string;
  readonly base: URL;
  readonly key?: string;
  /** The local engine's socket; `base` then only names the paths. */
  readonly socketPath?: string;
  /** What to do when the server wants a key, or another one. */
  readonly keyHint: string;
}

const DEFAULT_ADDRESSES: Partial<Record<RemoteProvider, string>> = {
  openai: 'https://api.openai.com/v1',
  anthropic: 'https://api.anthropic.com/v1',
  ollama: 'http://127.0.0.1:11434',
};

const KEY_VARIABLES: Partial<Record<RemoteProvider, string>> = {
  openai: 'OPENAI_API_KEY',
  anthropic: 'ANTHROPIC_API_KEY',
};

const HOW_TO_CHOOSE = [
  'choose one with flags, or with the same keys in your settings:',
  '  --provider anthropic --model NAME   (key in ANTHROPIC_API_KEY)',
  '  --provider openai --model NAME      (key in OPENAI_API_KEY)',
  '  --provider ollama --model NAME',
  '  --base-url URL --model NAME         (any chat-completions server; key in PADDOCK_API_KEY)',
  '  --provider local                    (after `paddock models recommend` and `paddock models pull NAME`)',
].join('\n');

export function resolveEndpoint(
  settings: ModelSettings,
  environment: Environment,
  storedKeys: readonly StoredKey[],
): Endpoint {
  const { model } = settings;
  const provider = settings.provider ?? (settings.baseUrl ? 'openai-compatible' : undefined);
  if (!model) throw new UsageError('no model is set', HOW_TO_CHOOSE);
  if (!provider || provider === 'local') throw new UsageError(`no provider is set for ${model}`, HOW_TO_CHOOSE);
  const base = addressOf(provider, settings.baseUrl);
  // A repository's settings could otherwise collect the user's key by naming an address.
  if (settings.addressFromWorkspace) {
    const keyHint = "no key goes to an address from the workspace's settings; pass it with --base-url to send yours";
    return { provider, model, base, keyHint };
  }
  const variable = KEY_VARIABLES[provider];
  const keyHint = `set ${variable ?? 'PADDOCK_API_KEY'}, or store a key with \`paddock providers\``;
  const offered = settings.providerFromWorkspace ? { ...environment, PADDOCK_API_KEY: undefined } : environment;
  const key = findKey(provider, base, offered, storedKeys);
  if (key && !/^[\x20-\x7e]+$/.test(key)) {
    throw new UsageError('the API key holds a character that no key has, such as a line break', keyHint);
  }
  if (!key && variable && base.href === addressOf(provider).href) {
    throw new UsageError(`no API key is set for ${provider}`, keyHint);
  }
  return { provider, model, base, key, keyHint };
}

function findKey(provider: RemoteProvider, base: URL, environment: Environment, stored: readonly StoredKey[]) {
  const variable = KEY_VARIABLES[provider];
  const belongsHere = ({ provider: owner, baseUrl = DEFAULT_ADDRESSES[provider] }: StoredKey) =>
    owner === provider && baseUrl && URL.canParse(baseUrl) && normalised(provider, baseUrl).href === base.href;
  const candidates = [environment.PADDOCK_API_KEY, variable && environment[variable], stored.find(belongsHere)?.key];
  return candidates.map((key) => key?.trim()).find(Boolean);
}

function addressOf(provider: RemoteProvider, address = DEFAULT_ADDRESSES[provider]): URL {
  const hint = 'give it as in --base-url http://127.0.0.1:8080/v1';
  if (!address) throw new UsageError(`the provider ${provider} needs a base URL`, hint);
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw new UsageError('the base URL is not an http or https URL', hint);
  }
  const url = normalised(provider, address);
  if (url.username || url.password) {
    throw new UsageError('the base URL holds a user name or password', 'put the key in PADDOCK_API_KEY instead');
  }
  return url;
}

/** Users paste the address with or without its last parts, as other tools want it. */
function normalised(provider: RemoteProvider, address: string): URL {
  const url = new URL(address);
  const path = url.pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|messages)$/, '');
  const root = path.replace(/\/v1$/, '');
  url.pathname = provider === 'anthropic' ? `${root}/v1` : provider === 'ollama' ? root : path;
  url.hash = '';
  return url;
}

/** A path below the base, which keeps the base's query. */
export function urlBelow(base: URL, path: string): URL {
  const url = new URL(base);
  url.pathname = `${base.pathname.replace(/\/$/, '')}/${path}`;
  return url;
}

/** The server as messages name it. The query is left out, since some gateways take a key there. */
export function shownAddress({ provider, base }: Endpoint): string {
  return provider === 'local' ? 'the local engine' : `${base.origin}${base.pathname.replace(/\/$/, '')}`;
}
