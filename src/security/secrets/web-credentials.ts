import { NOT_WORD, endOf, matchesOf } from './characters.ts';
import { KeywordPattern } from './keywords.ts';
import { isCommonplace, isSample, looksRandom } from './randomness.ts';
import type { SecretFinding } from './redactor-types.ts';

const USER = String.raw`[^${NOT_WORD}:/"'\x60<>\\]`;
const PASSWORD = String.raw`[^${NOT_WORD}/"'\x60\\]`;
const IN_URL = new RegExp(
  String.raw`:(?://|\\/\\/)(?:${USER}{0,128}:(${PASSWORD}{1,256})|([\w-]{20,256}))@(?=[\w[$%{])`,
  'g',
);
const IN_HEADER = new KeywordPattern(
  ['bearer', 'basic', 'authorization'],
  /([Bb]earer|BEARER|Basic|(?:[Aa]uthori[sz]ation|AUTHORI[SZ]ATION)\\?["']?[:=] ?\\?["']?[A-Za-z-]{3,12})(?: {1,4}|%20)([\w+/.~-]{8,4096}={0,2})/y,
);
const IN_ARGUMENTS = new RegExp(
  String.raw`-u(?<= --?u)(?:ser)?[ =]{1,4}["']?[\w.@-]{0,64}["']?:["']?([^${NOT_WORD}"'\x60\\]{6,256})`,
  'g',
);

/** Finds passwords in URLs and in curl's arguments, and the values of authorization headers. */
export function findWebCredentials(text: string): SecretFinding[] {
  const findings = urlCredentials(text).filter(({ start, end }) => isRealPassword(text.slice(start, end)));
  for (const match of IN_HEADER.matchesIn(text)) {
    const [, scheme = '', found = ''] = match;
    const value = found.replace(/\.$/, '');
    const start = endOf(match) - found.length;
    if (isAuthorization(scheme, value)) findings.push({ start, end: start + value.length, kind: 'authorization' });
  }
  for (const match of matchesOf(IN_ARGUMENTS, text)) {
    const value = match[1] ?? '';
    if (!isRealPassword(value) || !/\d/.test(value) || !/[a-z]/i.test(value)) continue;
    findings.push({ start: endOf(match) - value.length, end: endOf(match), kind: 'password' });
  }
  return findings;
}

/** Every password in a URL, however weak, and every token that stands in for a user's name. */
export function urlCredentials(text: string): SecretFinding[] {
  const findings: SecretFinding[] = [];
  for (const match of matchesOf(IN_URL, text)) {
    const [, password, user = ''] = match;
    const end = endOf(match) - 1;
    if (password || looksRandom(user)) {
      findings.push({ start: end - (password ?? user).length, end, kind: 'url-password' });
    }
  }
  return findings;
}

function isRealPassword(value: string): boolean {
  return (
    value.length >= 4 &&
    !isSample(value) &&
    !isCommonplace(value) &&
    !/pass(?:word|wd)$|^x-oauth-basic$|^x+$/i.test(value)
  );
}

function isAuthorization(scheme: string, value: string): boolean {
  if (/basic$/i.test(scheme) && /^[ -9;-~]*:[ -~]+$/.test(Buffer.from(value, 'base64').toString('latin1'))) return true;
  return value.length >= 12 && (/\d/.test(value) || value.length >= 20) && looksRandom(value);
}
