import { isInstall } from '../network/registries.ts';
import { valuesOf } from '../policy/permits.ts';
import path from 'node:path';
import { describeSecretGrant } from '../policy/decide.ts';
import type { Permit } from '../../protocol/questions.ts';
import type { Guards } from './gate-types.ts';
import type { Elaboration } from './approvals.ts';

const MAX_FILES_NAMED = 8;

/** For a command's new host: names what it could be sent, and offers its secrets and the project's other hosts with it. */
export async function elaborateHosts(
  permits: readonly Permit[],
  {
    scope: { workspace },
    protection,
    standIns,
    sandbox,
  }: Pick<Guards, 'scope' | 'protection' | 'standIns' | 'sandbox'>,
  command: string,
): Promise<Elaboration> {
  const asked = valuesOf(permits, 'host');
  if (asked.length === 0) return { reasons: [], permits: [] };
  const { projectHosts } = await import('../network/project-hosts.ts');
  const named = projectHosts(workspace);
  const others = asked.some((host) => named.includes(host)) ? named.filter((host) => !asked.includes(host)) : [];
  const { secretFiles } = protection.sensitivePaths();
  const hasStandIns = sandbox.tier === 'full';
  const covered = hasStandIns ? standIns.catalogue.secrets.map(({ file }) => file) : [];
  const files = secretFiles.filter((file) => !covered.includes(file)).map((file) => path.relative(workspace, file));
  const offers = hasStandIns ? asked.map((host) => standIns.offerFor(host)) : [];
  const bound = offers.flatMap((offer) => offer.bound);
  const offered = offers
    .flatMap((offer) => offer.offered)
    .filter((grant) => !valuesOf(permits, 'secret').includes(grant));
  const more = files.length > MAX_FILES_NAMED ? ` and ${files.length - MAX_FILES_NAMED} more` : '';

  const reasons = offered.map(describeSecretGrant);
  if (bound.length > 0) reasons.push(`a yes lets that host have ${bound.join(', ')}`);
  if (isInstall(command)) {
    reasons.push('for this install, a yes also covers the hosts from which that one serves its files');
  }
  if (others.length > 0) {
    reasons.push(`a yes also covers the other hosts that the project's package files name: ${others.join(', ')}`);
  }
  if (files.length > 0) {
    reasons.push(`commands can read the secret files ${files.slice(0, MAX_FILES_NAMED).join(', ')}${more}`);
  }
  return {
    reasons,
    permits: [
      ...others.map((value): Permit => ({ kind: 'host', value })),
      ...offered.map((value): Permit => ({ kind: 'secret', value })),
    ],
  };
}
