export const MODES = ['plan', 'edit', 'auto', 'bypass'] as const;
export type Mode = (typeof MODES)[number];

export const TIERS = ['full', 'basic', 'off'] as const;
export type Tier = (typeof TIERS)[number];

/** A browser keeps a sign-in by port, so the cockpit tries the same one each time. */
export const COCKPIT_PORT = 7723;
export const MIN_CONTEXT_WINDOW = 2048;
export const DEFAULT_MAX_STEPS = 500;
/** Up to this window, every token counts. */
export const SMALL_WINDOW = 16_384;
