export const MODES = ['plan', 'edit', 'auto', 'bypass'] as const;
export type Mode = (typeof MODES)[number];

export const TIERS = ['full', 'basic', 'off'] as const;
export type Tier = (typeof TIERS)[number];

export const PROVIDERS = ['openai-compatible', 'openai', 'anthropic', 'ollama', 'local'] as const;
export type ProviderName = (typeof PROVIDERS)[number];

export const MIN_CONTEXT_WINDOW = 2048;
export const DEFAULT_MAX_STEPS = 500;
