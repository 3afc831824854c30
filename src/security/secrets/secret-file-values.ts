import { endOf, matchesOf } from './characters.ts';
import { kindForName } from './named-values.ts';
import { isBlank, isReference, looksRandom } from './randomness.ts';
import type { SecretFinding } from './redactor-types.ts';
import { isCredentialName } from './secret-files.ts';
import { urlCredentials } from './web-credentials.ts';

/** `label` is where the text that identifies the value starts: its name, or else its line. */
export interface LabelledFinding extends SecretFinding {
  readonly label: number;
  readonly name?: string;
}

const LINE = /[^\r\n]+/g;
const SETTING = /^([\s#-]{0,80}(?:export |set |\/\/\S{1,200}:)?)([\w.-]{1,100})[ \t]{0,80}(?:=|:(?= ))[ \t]{0,80}/;
const VALUE = /^"((?:[^"\\]|\\.){0,16384})"|^'([^']*)'|^`([^`]*)`|^["']?(.*)/;
const JSON_FIELD = /"([\w.-]{1,100})"[ \t]{0,80}[:=][ \t]{0,80}"((?:[^"\\]|\\.){1,16384})"/g;
const NOT_A_VALUE = /^(?:true|false|yes|no|on|off|null|none|[01]|[|>][+-]?|[[{]|-----BEGIN [A-Z ]+-----)?$/i;
const PUBLIC_NAME =
  /(?:id|sha|hash|commit|version|digest|url|uri|host|path|name|bucket|arn|serial)$|public|publishable|certificate/i;
const PATH = /^(?:~|\.{1,2})\/[\w./-]*$|^(?:\/[a-z\d_.-]+){2,}$|^\/[\w./-]+\.[a-z]{3,4}$/;
const FILE_NAME = /^[\w./\\:-]+\.(?:json|ya?ml|toml|txt|pem|key|crt|p8|p12|pfx|jks)$/;
const PLAIN_URL = /^https?:\/\/[a-z\d.:-]+[a-z/._-]*$/;
const QUOTED_LINES =
  /^(?:export )?(?<name>[\w.-]{1,100}) ?= ?(?<quote>["'])(?<value>(?:(?!\k<quote>)[^\\]|\\.){1,16384})\k<quote>[ \t]{0,80}$/gm;
const BLOCK = /^(?<indent> {0,80})(?<name>[\w.-]{1,100}): {1,8}[|>][+-]?(?<value>(?:\r?\n\k<indent> .*){1,256})/gm;
const BY_POSITION: readonly (readonly [file: RegExp, value: RegExp])[] = [
  [/netrc$/, /\b(?:password|account)[ \t]{1,80}(\S+)/g],
  [/\.pgpass$/, /^(?!#)(?:(?:[^:\\]|\\.){0,256}:){4}(.+)/g],
  [/\.htpasswd$/, /^[^:#]+:(.+)/g],
];

/** In a file that exists to hold credentials, a credential's name is enough: even a weak value counts. */
export function findSecretFileValues(text: string, file: string): LabelledFinding[] {
  const positional = BY_POSITION.find(([name]) => name.test(file))?.[1];
  const findings: LabelledFinding[] = [];
  for (const { 0: line, index } of matchesOf(LINE, text)) {
    const inLine = positional ? byPosition(line, positional) : [...byName(line), ...inUrls(line), ...alone(line, file)];
    for (const found of inLine) {
      findings.push({ ...found, start: index + found.start, end: index + found.end, label: index + found.label });
    }
  }
  return findings;
}

/** Whether a setting's value is a secret, given that it stands among credentials. */
function holdsSecret(name: string, value: string): boolean {
  if (NOT_A_VALUE.test(value) || isBlank(value) || (isReference(value) && /^\$|\{\{/.test(value))) return false;
  return (isCredentialName(name) && !isLocation(value)) || (isGenerated(value) && !PUBLIC_NAME.test(name));
}

/** A path, or a URL with nothing but a host and plain words. */
export function isLocation(value: string): boolean {
  return PATH.test(value) || FILE_NAME.test(value) || PLAIN_URL.test(value);
}

/** The values of credentials that go on over several lines: in quotes, or as a block in YAML. */
export function multiLineValues(text: string): string[] {
  const found = [...matchesOf(QUOTED_LINES, text), ...matchesOf(BLOCK, text)];
  return found.flatMap(({ groups: { name = '', value = '' } = {} }) =>
    isCredentialName(name) && value.includes('\n') ? [value] : [],
  );
}

function isGenerated(value: string): boolean {
  return (
    value.length >= 20 &&
    /^[\w+/=.-]+$/.test(value) &&
    /[A-Za-z\d]{12}/.test(value) &&
    /\d/.test(value) &&
    looksRandom(value)
  );
}

function* byName(line: string): Generator<LabelledFinding> {
  const setting = SETTING.exec(line);
  if (setting) {
    const [head, indentation = '', name = ''] = setting;
    const [whole = '', double, single, backtick, bare = ''] = VALUE.exec(line.slice(head.length)) ?? [];
    const quoted = double ?? single ?? backtick;
    const value = quoted ?? bare.split(/(?:^|\s)#/, 1)[0]?.trimEnd() ?? '';
    const start = head.length + (quoted === undefined ? whole.length - bare.length : 1);
    if (holdsSecret(name, value)) {
      yield { start, end: start + value.length, kind: kindForName(name), label: indentation.length, name };
    }
  }
  for (const field of matchesOf(JSON_FIELD, line)) {
    const [, name = '', value = ''] = field;
    const end = endOf(field) - 1;
    if (holdsSecret(name, value)) yield { start: end - value.length, end, kind: kindForName(name), label: field.index };
  }
}

function inUrls(line: string): LabelledFinding[] {
  return urlCredentials(line)
    .filter(({ start, end }) => !isReference(line.slice(start, end)) && !isBlank(line.slice(start, end)))
    .map((finding) => ({ ...finding, label: Math.max(0, finding.start - 256) }));
}

/** A line that is one generated value, as in `master.key`. The lines of a PEM file may be a public certificate. */
function alone(line: string, file: string): LabelledFinding[] {
  const value = line.trim();
  if (file.endsWith('.pem') || /=[^=]/.test(value) || !isGenerated(value)) return [];
  const start = line.indexOf(value);
  return [{ start, end: start + value.length, kind: 'credential', label: start }];
}

function byPosition(line: string, pattern: RegExp): LabelledFinding[] {
  return [...matchesOf(pattern, line)].map((match) => {
    const end = endOf(match);
    return { start: end - (match[1]?.length ?? 0), end, kind: 'password', label: match.index };
  });
}
