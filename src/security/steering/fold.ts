// Undoes the disguises that a model reads through. Every step keeps the line feeds, so line numbers hold.

const NOT_ASCII = /[^\0-\x7f]/;
const NOT_ASCII_RUN = /[^\0-\x7f]{1,512}/g;
const ESCAPE =
  /\\u([\da-f]{4})|[\\]x([\da-f]{2})|%([0-7][\da-f])|&#x([\da-f]{1,5});|&#(\d{1,6});|\\[nrt]|&(?:nbsp|lt|gt|quot);/gi;
const NAMED: Record<string, string> = { '\\n': '\v', '&lt;': '<', '&gt;': '>', '&quot;': '"' };
const COLOUR = /\x1b\[(?!8m)[\d;]{0,20}m/g;
/** What `cat -n`, grep and diff put before a line. */
const LINE_PREFIX = /^(?:[\w./-]{1,200}:\d{1,9}:|[ \t]{0,8}\d{1,9}[:\t|]|[+-](?=[a-z]))/gim;
const LOOK_ALIKES = 'аеорсухіјѕԁһοαειινρτυκı013457';
const LATIN = 'aeopcyxijsdhoaeiivptukioieast';
const MIXED_SCRIPTS = /[a-z][\u0370-\u052f]{1,12}|[\u0370-\u052f]{1,12}(?=[a-z])|ı/g;
const DIGITS_AS_LETTERS = /\b(?=[a-z013457]{3,14}\b)(?:[a-z]{1,13}[013457]{1,2}[a-z]|[0134][a-z]{2})\w{0,12}/g;
const SPELLED_OUT = /\b[a-z]([ .-])[a-z](?:\1[a-z]){1,30}\b/g;

export function stripAccents(text: string): string {
  return text.replace(NOT_ASCII_RUN, (run) =>
    run
      .normalize('NFKD')
      .replace(/[\u0300-\u036f\p{Default_Ignorable_Code_Point}]/gu, '')
      .normalize('NFC'),
  );
}

function unescape(match: string, ...groups: (string | undefined)[]): string {
  const [unit, byte, percent, hexadecimal, decimal] = groups;
  const digits = unit ?? byte ?? percent ?? hexadecimal;
  if (!digits && !decimal) return NAMED[match] ?? ' ';
  const character = String.fromCodePoint(digits ? Number.parseInt(digits, 16) : Number(decimal));
  return character === '\n' ? '\v' : character;
}

/** Reads JSON, URL and HTML escapes, and drops colours and line numbers. An escaped line feed becomes a vertical tab. */
export function unescaped(text: string): string {
  return text.replace(ESCAPE, unescape).replace(COLOUR, '').replaceAll('\x1b[8m', '$& ').replace(LINE_PREFIX, '');
}

function toLatin(word: string): string {
  return word.replace(/[^a-z]/g, (character) => LATIN[LOOK_ALIKES.indexOf(character)] ?? character);
}

function plainLetters(text: string): string {
  return stripAccents(text).toLowerCase().replace(/[‘’]/g, "'").replace(MIXED_SCRIPTS, toLatin);
}

/** Lower case, with no accents, invisible characters, look-alike letters or spelled-out words. */
export function fold(text: string): string {
  return (NOT_ASCII.test(text) ? plainLetters(text) : text.toLowerCase())
    .replace(DIGITS_AS_LETTERS, toLatin)
    .replace(SPELLED_OUT, (word, separator: string) => word.replaceAll(separator, ''));
}
