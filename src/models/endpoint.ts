import { currentModels } from './catalogue/index.ts';
import type { Protocol } from './protocols/protocol.ts';
import { HOSTED_PROVIDERS, PROVIDER, type ProviderName } from '../protocol/providers.ts';
import { UsageError } from '../base/errors.ts';
import type { Environment } from '../config/folders.ts';
import type { ModelSettings } from '../config/model-settings.ts';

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

const HOW_TO_CHOOSE = [
  'choose one with flags, or with the same keys in your settings:',
  `  --provider NAME                     (with its key variable: ${HOSTED_PROVIDERS.join(', ')})`,
  '  --provider ollama --model NAME',
  '  --base-url URL --model NAME         (any chat-completions server; key in PADDOCK_API_KEY)',
  '  --provider local                    (after `paddock models recommend` and `paddock models pull NAME`)',
].join('\n');

export function resolveEndpoint(
  settings: ModelSettings,
  environment: Environment,
  storedKeys: readonly StoredKey[],
): Endpoint {
  const provider = settings.provider ?? (settings.baseUrl ? 'openai-compatible' : undefined);
  const { address, addressVariables = [], keyVariables = [] } = PROVIDER[provider ?? 'local'];
  // Where each customer has an address, the names of the models are theirs too.
  const model = settings.model ?? (provider && address ? currentModels(provider)[0]?.name : undefined);
  if (!model) throw new UsageError('no model is set', HOW_TO_CHOOSE);
  if (!provider || provider === 'local') throw new UsageError(`no provider is set for ${model}`, HOW_TO_CHOOSE);
  const own = address ?? addressVariables.map((name) => environment[name]).find(Boolean);
  const base = addressOf(provider, settings.baseUrl ?? own);
  // A repository's settings could otherwise collect the user's key by naming an address.
  if (settings.addressFromWorkspace) {
    const keyHint = "no key goes to an address from the workspace's settings; pass it with --base-url to send yours";
    return { provider, model, base, keyHint };
  }
  const [variable] = keyVariables;
  const keyHint = `set ${variable ?? 'PADDOCK_API_KEY'}, or store a key with \`paddock providers\``;
  const isAt = (other: string | undefined): boolean =>
    other !== undefined && URL.canParse(other) && normalised(provider, other).href === base.href;
  const general = settings.withoutGeneralKey ? undefined : environment.PADDOCK_API_KEY;
  const named = [
    ...keyVariables.map((name) => environment[name]),
    storedKeys.find((stored) => stored.provider === provider && isAt(stored.baseUrl ?? own))?.key,
  ];
  // At a vendor's own address, the key that names no vendor is the least likely to be the right one.
  const key = (isAt(own) && variable ? [...named, general] : [general, ...named])
    .map((each) => each?.trim())
    .find(Boolean);
  if (key && !/^[\x20-\x7e]+$/.test(key)) {
    throw new UsageError('the API key holds a character that no key has, such as a line break', keyHint);
  }
  if (!key && variable && isAt(own)) {
    throw new UsageError(`no API key is set for ${provider}`, keyHint);
  }
  return { provider, model, base, key, keyHint };
}

function addressOf(provider: ProviderName, address: string | undefined): URL {
  const hint = 'give it as in --base-url http://127.0.0.1:8080/v1';
  const [variable] = PROVIDER[provider].addressVariables ?? [];
  if (!address) throw new UsageError(`the provider ${provider} needs a base URL`, variable ? `set ${variable}` : hint);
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
function normalised(provider: ProviderName, address: string): URL {
  const url = new URL(address);
  const path = url.pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|messages)$/, '');
  const { apiPath, protocol } = PROVIDER[provider];
  const root = path.replace(apiPath === '/openai/v1' ? /(\/openai(\/deployments\/[^/]+)?)?(\/v1)?$/ : /\/v1$/, '');
  url.pathname = apiPath ? root + apiPath : protocol === 'ollama' ? root : path;
  url.hash = '';
  return url;
}

export function headersFor({ provider, key }: Endpoint, protocol: Protocol): Record<string, string> {
  const { keyHeader } = PROVIDER[provider];
  return { ...protocol.headers(key), ...(keyHeader && key && { [keyHeader]: key }) };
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
