import type { Settings } from '../config/settings.ts';

/** The work of a cockpit's member is confined, even where the owner's own are not. */
export function confinedSettings(settings: Settings): Settings {
  const { mode, sandbox } = settings;
  return {
    ...settings,
    scope: { ...settings.scope, isAlone: true },
    publish: [],
    mode: mode === 'bypass' ? 'auto' : mode,
    sandbox: sandbox === 'off' ? undefined : sandbox,
  };
}
