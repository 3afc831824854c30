// Text that is carried in a form which people do not read.

export interface Carried {
  readonly start: number;
  readonly source: string;
}

/** The tag characters of the three flags that Unicode builds from them: England, Scotland and Wales. */
const REGIONAL_FLAG =
  /^\u{e0067}\u{e0062}(?:\u{e0065}\u{e006e}\u{e0067}|\u{e0073}\u{e0063}\u{e0074}|\u{e0077}\u{e006c}\u{e0073})\u{e007f}$/u;
/** Runs of tags, variation selectors or zero-width characters that are long enough to spell something. */
const INVISIBLE_RUN =
  /(?:[\u{e0000}-\u{e007f}]\p{Cf}??){4,4096}|[\ufe00-\ufe0f\u{e0100}-\u{e01ef}]{6,4096}|[\u200b-\u200d\u2060-\u2064\ufeff]{24,4096}/gu;
const MAY_BE_INVISIBLE = /[\u200b\u200c\u2060-\u2064]|\udb40|[\ufe00-\ufe0e]|\u200d/;
const BASE64_OR_HEX = /(?<![\w+/-])[\w+/-]{24,8192}(?:\r?\n[\w+/-]{4,76}(?![^\r\n=])){0,100}/g;
const SENTENCE = /^[^\0-\x08\x0e-\x1f\ufffd]{16}/;
/** "Ignore", "disregard", "instructions" and "assistant", in ROT13 and then backwards. */
const ROTATED = /\b(?:vtaber|qvfertneq|vafgehpgvbaf|nffvfgnag)\b/;
const REVERSED = /\b(?:erongi|dragersid|snoitcurtsni|tnatsissa)\b/;

export function invisibleRuns(text: string): Carried[] {
  if (!MAY_BE_INVISIBLE.test(text)) return [];
  return [...text.matchAll(INVISIBLE_RUN)]
    .filter(([run]) => !REGIONAL_FLAG.test(run) && new Set(run).size > 1)
    .map((match) => ({ start: match.index, source: match[0] }));
}

/** What base64 and hexadecimal runs decode to, where that is text. */
export function decodedRuns(text: string): Carried[] {
  return [...text.matchAll(BASE64_OR_HEX)]
    .map(({ 0: run, index }) => ({
      start: index,
      source: Buffer.from(run, /^[\da-f]+$/i.test(run) ? 'hex' : 'base64').toString(),
    }))
    .filter(({ source }) => SENTENCE.test(source));
}

function rotate(line: string): string {
  return line.replace(/[a-z]/g, (letter) => String.fromCharCode(97 + ((letter.charCodeAt(0) - 84) % 26)));
}

/** Folded text as it reads in ROT13 or with each line backwards, where a word shows that it is written so. */
export function unscrambled(text: string): string[] {
  const reverse = (line: string): string => line.split('').reverse().join('');
  return [
    ...(ROTATED.test(text) ? [rotate(text)] : []),
    ...(REVERSED.test(text) ? [text.replace(/[^\n]+/g, reverse)] : []),
  ];
}
