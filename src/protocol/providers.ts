export type ProtocolName = 'chat-completions' | 'responses' | 'messages' | 'ollama';

export interface Provider {
  readonly title: string;
  readonly protocol: ProtocolName;
  readonly address?: string;
  /** Where each customer has an address of their own, the variables that may hold it. */
  readonly addressVariables?: readonly string[];
  /** Added to an address that lacks it, since other tools want the address without. */
  readonly apiPath?: string;
  /** A provider that has these is a hosted one: it needs a key, and the catalogue lists its models. */
  readonly keyVariables?: readonly string[];
  /** A header that carries the key, beside the protocol's own. */
  readonly keyHeader?: string;
}

const TABLE = {
  anthropic: {
    title: 'Anthropic',
    protocol: 'messages',
    address: 'https://api.anthropic.com/v1',
    apiPath: '/v1',
    keyVariables: ['ANTHROPIC_API_KEY'],
  },
  openai: {
    title: 'OpenAI',
    protocol: 'responses',
    address: 'https://api.openai.com/v1',
    keyVariables: ['OPENAI_API_KEY'],
  },
  google: {
    title: 'Google',
    protocol: 'chat-completions',
    address: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  },
  deepseek: {
    title: 'DeepSeek',
    protocol: 'chat-completions',
    address: 'https://api.deepseek.com',
    keyVariables: ['DEEPSEEK_API_KEY'],
  },
  mistral: {
    title: 'Mistral',
    protocol: 'chat-completions',
    address: 'https://api.mistral.ai/v1',
    keyVariables: ['MISTRAL_API_KEY'],
  },
  xai: {
    title: 'xAI',
    protocol: 'responses',
    address: 'https://api.x.ai/v1',
    keyVariables: ['XAI_API_KEY'],
  },
  groq: {
    title: 'Groq',
    protocol: 'chat-completions',
    address: 'https://api.groq.com/openai/v1',
    keyVariables: ['GROQ_API_KEY'],
  },
  openrouter: {
    title: 'OpenRouter',
    protocol: 'chat-completions',
    address: 'https://openrouter.ai/api/v1',
    keyVariables: ['OPENROUTER_API_KEY'],
  },
  azure: {
    title: 'Azure OpenAI',
    protocol: 'responses',
    addressVariables: ['AZURE_OPENAI_ENDPOINT', 'AZURE_OPENAI_BASE_URL'],
    apiPath: '/openai/v1',
    keyVariables: ['AZURE_OPENAI_API_KEY'],
    keyHeader: 'api-key',
  },
  'openai-compatible': { title: 'Another server', protocol: 'chat-completions' },
  ollama: { title: 'Ollama', protocol: 'ollama', address: 'http://127.0.0.1:11434' },
  local: { title: 'Pulled models', protocol: 'chat-completions' },
} satisfies Record<string, Provider>;

export type ProviderName = keyof typeof TABLE;

/** Every provider. Flags, settings, the pickers and the catalogue all follow from this table. */
export const PROVIDER: Readonly<Record<ProviderName, Provider>> = TABLE;
export const PROVIDERS = Object.keys(TABLE) as [ProviderName, ...ProviderName[]];
export const HOSTED_PROVIDERS = PROVIDERS.filter((name) => PROVIDER[name].keyVariables);
