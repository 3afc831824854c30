import { Refusal } from '../base/errors.ts';
import type { Settings } from '../config/settings.ts';
import { openGuards } from '../security/gate/guards.ts';
import type { Sandbox } from '../security/sandbox/sandbox-types.ts';

export type Confinement = Pick<Sandbox, 'tier' | 'mechanism' | 'shortfall' | 'gaps'>;

/** How a chat with these settings would be confined. It runs no command. */
export async function tryConfinement(settings: Settings): Promise<Confinement> {
  const authorize = (): Promise<void> => Promise.reject(new Refusal('denied', 'No command runs here.'));
  const { sandbox } = await openGuards({ settings, authorize, onNotice: () => {} });
  const { tier, mechanism, shortfall, gaps } = sandbox;
  await sandbox.close();
  return { tier, mechanism, shortfall, gaps };
}
