import { protectionOf } from '../../security/sandbox/confine.ts';
import path from 'node:path';
import { parseSecretGrant } from '../../config/access.ts';
import type { Store } from '../../store/store-types.ts';
import { StandIns } from '../../security/stand-ins/index.ts';
import type { Settings } from '../../config/settings.ts';
import type { Check } from './check.ts';

/** Which secrets commands would see as stand-ins, and which hosts would get them. Never a value. */
export function checkSecrets(settings: Settings, store: Store, tier: string | undefined): Check[] {
  const { scope, environment, secrets } = settings;
  const standIns = new StandIns({ scope, environment, store: () => store, exempt: secrets.exempt });
  standIns.update(protectionOf(scope).sensitivePaths().secretFiles);
  const grants = scope.grants.secrets.map(parseSecretGrant);
  const lines = standIns.secrets.map(({ names, file, hosts, comesWith }): string => {
    const own = grants.filter(({ name }) => names.includes(name));
    const to = [...hosts, ...comesWith, ...own.flatMap(({ host }) => host ?? [])];
    const isReal = own.some(({ host }) => !host) || (file !== undefined && tier !== 'full');
    const place = file ? path.relative(scope.workspace, file) : 'the environment';
    return `${names.join(', ')} in ${place}: ${isReal ? 'commands hold the real value' : `a stand-in${to.length > 0 ? `, real for ${to.join(', ')}` : ''}`}`;
  });
  return [...new Set(lines)].map((detail) => ({ name: 'secret', status: 'ok', detail }));
}
