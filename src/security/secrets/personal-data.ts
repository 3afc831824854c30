import { ALPHANUMERIC, endOf, isIn, matchAt, matchesOf, startsWord } from './characters.ts';
import { isBrazilianCpf, isChineseId, isFrenchNir, isIban, isSpanishId, passesLuhn } from './checksums.ts';
import type { SecretFinding } from './redactor-types.ts';

interface Format {
  readonly kind: string;
  readonly pattern: RegExp;
  readonly valid?: (compact: string) => boolean;
  /** For numbers too plain to tell apart without a word before them. */
  readonly label?: RegExp;
}

const CARD_ISSUER =
  /^(?:4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7]|35|6[25])\d{14}|6(?:011|4[4-9]\d)\d{12}|3[47]\d{13}|3(?:0[0-5]|[68]\d)\d{11})$/;
const IBAN_LENGTHS =
  'NO15 BE16 DK18 FI18 FO18 GL18 NL18 MK19 SI19 AT20 BA20 EE20 KZ20 LT20 LU20 XK20 CH21 HR21 LI21 LV21 BG22 BH22 CR22 ' +
  'DE22 GB22 GE22 IE22 ME22 RS22 VA22 AE23 GI23 IL23 IQ23 AD24 CZ24 ES24 MD24 PK24 RO24 SA24 SE24 SK24 TN24 VG24 PT25 ' +
  'IS26 TR26 FR27 GR27 IT27 MC27 MR27 SM27 AL28 AZ28 BY28 CY28 DO28 GT28 HU28 LB28 PL28 SV28 BR29 EG29 PS29 QA29 UA29 ' +
  'JO30 KW30 MU30 MT31 SC31 LC32 RU33';

const isCard = (digits: string): boolean => CARD_ISSUER.test(digits) && passesLuhn(digits);

const FORMATS: readonly Format[] = [
  { kind: 'card-number', pattern: /[2-6]\d{13,18}/y, valid: isCard },
  { kind: 'card-number', pattern: /[2-6]\d{3}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})/y, valid: isCard },
  // United States, United Kingdom, Spain, Brazil, China, France and Italy.
  { kind: 'national-id', pattern: /(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}/y },
  {
    kind: 'national-id',
    pattern: /(?!BG|GB|NK|KN|TN|NT|ZZ|[A-F]{2}\d)[A-CEGHJ-PR-TW-Z]{2}( ?)\d\d\1\d\d\1\d\d\1[A-D]/y,
  },
  { kind: 'national-id', pattern: /[XYZ\d]\d{7}-?[G-Z]/y, valid: (text) => !/[LU]$/.test(text) && isSpanishId(text) },
  { kind: 'national-id', pattern: /[XYZ\d]\d{7}-?[A-Z]/y, valid: isSpanishId, label: /\b(?:dni|ni[ef])\b/i },
  { kind: 'national-id', pattern: /\d{3}\.\d{3}\.\d{3}-\d\d/y, valid: isBrazilianCpf },
  { kind: 'national-id', pattern: /[1-8]\d{5}(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d{4}[\dX]/y, valid: isChineseId },
  { kind: 'national-id', pattern: /[12] \d\d \d\d \d\d \d{3} \d{3} \d\d/y, valid: isFrenchNir },
  { kind: 'national-id', pattern: /[A-Z]{6}\d\d[A-EHLMPRST][0-7]\d[A-Z]\d{3}[A-Z]/y },
  {
    kind: 'national-id',
    pattern: /\d{9,15}|\d{3}([ -])\d{2,3}\1\d{3,4}|\d{4} \d{4} \d{4}|[A-Z]{2}\d{6}[A-D]/y,
    label:
      /(?:\b|_)(?:ssn|sin|bsn|cpf|nir|nino|pesel|aadhaa?r|(?:social|national).?(?:security|insurance|id))(?:.?(?:number|no))?(?: is)?["':=# ]{1,6}$/i,
  },
];

const CANDIDATE = /\d(?:\d\d[\d .-]\d\d|\d{3}[ -]\d| \d\d \d\d )|[A-Z][A-Z] ?\d\d[A-Z\d ]{4}/g;
const IBAN = /[A-Z]{2}\d\d(?: ?[A-Z\d]){11,30}/y;
const CONTINUES = /[A-Za-z\d_]|[.-]\d/y;
const UNFINISHED = /(?:[\d(+][\d ().-]{0,32}|[A-Z]{2}(?:\d\d[A-Z\d ]{0,40}| [\d ]{0,10}))$/;

/** Finds card numbers and IBANs with valid checksums, and national ids. */
export function findPersonalNumbers(text: string): SecretFinding[] {
  const findings: SecretFinding[] = [];
  let from = 0;
  for (let match = matchAt(CANDIDATE, text, 0); match; match = matchAt(CANDIDATE, text, from)) {
    const start = numberStart(text, match.index);
    const finding = start === undefined ? undefined : (ibanAt(text, start) ?? numberAt(text, start));
    if (finding) findings.push(finding);
    from = finding?.end ?? match.index + 1;
    while (isIn(ALPHANUMERIC, text, from) && !startsWord(text, from)) from++;
  }
  return findings;
}

/** Where a number starts that more groups of digits could complete. */
export function unfinishedNumberStart(text: string): number {
  return text.length - (UNFINISHED.exec(text.slice(-48))?.[0].length ?? 0);
}

function numberStart(text: string, index: number): number | undefined {
  let start = index;
  while (index - start < 4 && /[A-Z]/.test(text.charAt(start - 1))) start--;
  const fraction = /^\d[.-]$|\.$|_$/.test(text.slice(Math.max(0, start - 2), start));
  return startsWord(text, start) && !fraction ? start : undefined;
}

function numberAt(text: string, start: number): SecretFinding | undefined {
  for (const { kind, pattern, valid, label } of FORMATS) {
    const match = matchAt(pattern, text, start);
    if (!match || matchAt(CONTINUES, text, endOf(match))) continue;
    if (label && !label.test(text.slice(Math.max(0, start - 40), start))) continue;
    if (!valid || valid(match[0].replace(/[ .-]/g, ''))) return { start, end: endOf(match), kind };
  }
  return undefined;
}

function ibanAt(text: string, start: number): SecretFinding | undefined {
  const found = matchAt(IBAN, text, start)?.[0];
  const entry = found ? IBAN_LENGTHS.indexOf(found.slice(0, 2)) : -1;
  if (!found || entry < 0) return undefined;
  const length = Number(IBAN_LENGTHS.slice(entry + 2, entry + 4));
  const compact = found.replaceAll(' ', '').slice(0, length);
  if (compact.length < length || !isIban(compact)) return undefined;
  let end = start;
  for (let seen = 0; seen < length; end++) if (text[end] !== ' ') seen++;
  return isIn(ALPHANUMERIC, text, end) ? undefined : { start, end, kind: 'iban' };
}

const DOMAIN = /@(?:[A-Za-z\d-]{1,63}\.){1,6}[A-Za-z]{2,24}(?![\w-]|:[A-Za-z])/g;
const PHONE =
  /(?<![\w+.-])(?:\+[1-9](?:[ .-]?\(?\d\)?){7,14}|\(\d{3}\) ?\d{3}[ .-]\d{4}|\d{3}([.-])\d{3}\1\d{4})(?!\w|[.-]\d)/g;

export function findEmailAddresses(text: string): SecretFinding[] {
  const findings: SecretFinding[] = [];
  for (const match of matchesOf(DOMAIN, text)) {
    const local = /(?<!\\)[\w.%+-]+$/.exec(text.slice(Math.max(0, match.index - 64), match.index))?.[0];
    if (local) findings.push({ start: match.index - local.length, end: endOf(match), kind: 'email-address' });
  }
  return findings;
}

export function findPhoneNumbers(text: string): SecretFinding[] {
  return [...matchesOf(PHONE, text)].map((match) => ({ start: match.index, end: endOf(match), kind: 'phone-number' }));
}
