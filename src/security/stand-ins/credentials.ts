// The credentials in a secret file, with the hosts that the file or their format gives them.
import { urlCredentials } from '../secrets/web-credentials.ts';
import { merged } from '../secrets/ranges.ts';
import { isReference, isWeak } from '../secrets/randomness.ts';
import { formatDestination, isLoopbackHost, parseAuthority } from '../network/hosts.ts';
import { findTokens } from '../secrets/tokens.ts';
import { findSecretFileValues, multiLineValues } from '../secrets/secret-file-values.ts';
import { findPrivateKeys } from '../secrets/private-keys.ts';
import type { Range } from '../secrets/characters.ts';
import { ISSUERS } from './issuers.ts';

export interface Credential {
  /** As it is written in the file. */
  readonly raw: string;
  readonly kind: string;
  readonly name: string;
  /** The proxy puts the real value into requests to these. */
  readonly hosts: readonly string[];
  /** The host of the URL that it is the password of, where that is no web address. */
  readonly comesWith: readonly string[];
  /** The hosts of settings with the same stem, as `DB_HOST` is to `DB_PASSWORD`. A question about one offers it. */
  readonly neighbours: readonly string[];
}

const PORTS: Readonly<Record<string, number>> = {
  http: 80,
  https: 443,
  postgres: 5432,
  postgresql: 5432,
  pg: 5432,
  mysql: 3306,
  mariadb: 3306,
  redis: 6379,
  rediss: 6379,
  mongodb: 27_017,
  amqp: 5672,
  amqps: 5671,
};
const SETTING_NAME = /^[\s#-]*(?:export |set |\/\/\S+:)?"?([\w.-]+)"?\s*[=:]/;
const CREDENTIAL_ENDING = /_?(?:(?:API|SECRET|ACCESS|AUTH)_?)*(?:PASS(?:WORD)?|PWD|KEY|TOKEN|SECRET)$/i;

/** `shown` names the values that have no name of their own. Weak values and samples are left out. */
export function credentialsIn(text: string, file: string, shown: string): Credential[] {
  const specific = [...findPrivateKeys(text), ...findTokens(text), ...urlCredentials(text)];
  // A URL or a key keeps its frame, which programs parse.
  const isFrame = ({ start, end }: Range): boolean =>
    /:\/\/|-----|^\{/.test(text.slice(start, end)) &&
    specific.some((inner) => start <= inner.start && inner.end <= end);
  const named = findSecretFileValues(text, file).filter((found) => !isFrame(found));
  const blocks = multiLineValues(text)
    .filter((value) => !value.includes('-----'))
    .flatMap((value) =>
      value
        .split('\n')
        .map((line) => line.trim())
        .map((line) => ({ start: text.indexOf(line), end: text.indexOf(line) + line.length, kind: 'credential' })),
    );
  return merged([...specific, ...named, ...blocks]).flatMap(({ start, end, kind }) => {
    const raw = text.slice(start, end);
    if (isWeak(raw) || isReference(raw)) return [];
    const before = text.slice(text.lastIndexOf('\n', start - 1) + 1, start);
    const name = (kind === 'private-key' ? keyName(text, start) : SETTING_NAME.exec(before)?.[1]) ?? shown;
    const url =
      kind === 'url-password' ? hostOfUrl(/[a-z][\w+]*:\/\/\S*$/i.exec(before)?.[0] ?? '', text.slice(end)) : undefined;
    const own = url?.isWeb ? url.host : hostOnLine(file, text.slice(0, start), before);
    return {
      raw,
      kind,
      name: /^(?:https?|machine|password)$/.test(name) ? shown : name,
      hosts: own ? [own] : (ISSUERS[kind]?.split(' ') ?? []).map((host) => `${host}:443`),
      comesWith: url && !url.isWeb ? [url.host] : [],
      neighbours: neighboursOf(name, text),
    };
  });
}

function keyName(text: string, start: number): string | undefined {
  const marker = text.lastIndexOf('----BEGIN', start);
  return SETTING_NAME.exec(text.slice(text.lastIndexOf('\n', marker) + 1, marker))?.[1];
}

function hostOfUrl(head: string, tail: string): { host: string; isWeb: boolean } | undefined {
  const scheme = /^[a-z]+/i.exec(head)?.[0].toLowerCase() ?? '';
  const host = withPort(/^@([^\s/?"',]+)/.exec(tail)?.[1], PORTS[scheme]);
  return host === undefined ? undefined : { host, isWeb: /^https?$/.test(scheme) };
}

function hostOnLine(file: string, earlier: string, line: string): string | undefined {
  if (file.endsWith('.npmrc')) return withPort(/^\s*\/\/([^\s/]+)\//.exec(line)?.[1], 443);
  if (!file.endsWith('netrc')) return undefined;
  const host = [...earlier.matchAll(/\bmachine\s+(\S+)|\bdefault\s/g)].at(-1)?.[1];
  // Without a port, the password could be sent in the clear.
  return withPort(host, host && isLoopbackHost(host) ? undefined : 443);
}

function neighboursOf(name: string, text: string): string[] {
  const stem = name.replace(CREDENTIAL_ENDING, '');
  if (stem === name || !/^\w*$/.test(stem)) return [];
  const setting = (ending: string): string | undefined =>
    new RegExp(String.raw`^(?:export )?${stem}_?(?:${ending})\s*=\s*["']?([^\s"']+)`, 'im').exec(text)?.[1];
  const address = setting('(?:API_)?(?:BASE_)?URL|ENDPOINT|HOST(?:NAME)?');
  const [, scheme = '', authority] = /^(?:(\w+):\/\/)?(?:[^@/]*@)?([^/?]+)/.exec(address ?? '') ?? [];
  const host = withPort(authority, Number(setting('PORT')) || PORTS[scheme]);
  return host ? [host] : [];
}

function withPort(authority: string | undefined, fallback: number | undefined): string | undefined {
  const parsed = parseAuthority(authority ?? '');
  const port = parsed?.port ?? fallback;
  return parsed && (port === undefined ? parsed.host : formatDestination({ host: parsed.host, port }));
}
