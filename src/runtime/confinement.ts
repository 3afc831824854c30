import type { Settings } from '../config/settings.ts';
import { commandOptions, confine } from '../security/sandbox/confine.ts';
import type { Confinement } from '../security/sandbox/sandbox-types.ts';

/** How a chat with these settings would be confined. It runs no command. */
export async function tryConfinement(settings: Settings, onNotice?: (message: string) => void): Promise<Confinement> {
  const { sandbox } = await confine({ ...commandOptions(settings), onNotice });
  const { tier, mechanism, shortfall, gaps } = sandbox;
  await sandbox.close();
  return { tier, mechanism, shortfall, gaps };
}
