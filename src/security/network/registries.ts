// A registry lists its packages on one host, and serves them from another. One yes covers both.
import { grantCovers, isPublicHost, parseHostGrant } from './hosts.ts';
import { createNetwork } from './index.ts';
import { Refusal } from '../../base/errors.ts';
import type { Environment } from '../../config/folders.ts';
import type { Destination } from './network-types.ts';

const INSTALLER =
  /(?:^|[\s;&|(/])(?:npm|npx|pnpm|yarn|corepack|bun|pip3?|uvx?|poetry|cargo|go|mvnw?|gradlew?|bundle|gem|composer)\s/;
/** Where the Python and the Rust protocol say from which host files come. */
const INDEX_PAGES = ['/simple/pip/', '/config.json'];
const PATIENCE_MS = 10_000;

export function isInstall(command: string): boolean {
  return INSTALLER.test(command);
}

/** `a.example.org` and `b.example.org`, but not two sites under `co.uk`. */
export function isSameSite(one: string, other: string): boolean {
  const siteOf = (host: string): string | undefined => /^[\w-]+\.([\w-]{5,}\.[a-z]+)$/.exec(host)?.[1];
  return siteOf(one) !== undefined && siteOf(one) === siteOf(other);
}

/** Whether one of these approved registries (`HOST:PORT`) serves its files from the destination. */
export async function servesFor(
  registries: readonly string[],
  { host, port }: Destination,
  environment: Environment,
): Promise<boolean> {
  const approved = registries.map(parseHostGrant).filter((grant) => grant.port === 443 && isPublicHost(grant.host));
  if (approved.length === 0 || port !== 443 || !isPublicHost(host)) return false;
  if (approved.some((grant) => isSameSite(grant.host, host))) return true;
  const { download } = await import('./download.ts');
  const authorize = async (destination: Destination): Promise<void> => {
    if (!registries.some((grant) => grantCovers(grant, destination))) {
      throw new Refusal('denied', 'It was not approved.');
    }
  };
  const network = createNetwork({ environment, authorize });
  const pages = approved.flatMap((grant) => INDEX_PAGES.map((page) => new URL(page, `https://${grant.host}`)));
  const answers = await Promise.allSettled(
    pages.map((url) => download(network, url, AbortSignal.timeout(PATIENCE_MS))),
  );
  return answers.some(
    (answer) =>
      answer.status === 'fulfilled' && answer.value.status === 200 && answer.value.body.includes(`"https://${host}/`),
  );
}
