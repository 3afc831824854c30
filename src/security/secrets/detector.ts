import { type Range, matchAt, startsWord, wordStart } from './characters.ts';
import { CleanTexts } from './clean-texts.ts';
import { KnownValues } from './known-values.ts';
import { findNamedValues } from './named-values.ts';
import { findEmailAddresses, findPersonalNumbers, findPhoneNumbers, unfinishedNumberStart } from './personal-data.ts';
import { placeholderRanges } from './placeholder.ts';
import { cutBeforeKey, findPrivateKeys } from './private-keys.ts';
import { Projection } from './projection.ts';
import { merged, rangesOf, replaced, without } from './ranges.ts';
import type { SecretFinding, SecretSettings } from './redactor-types.ts';
import { findSecretFileValues } from './secret-file-values.ts';
import { isSecretFile } from './secret-files.ts';
import { findTokens } from './tokens.ts';
import { compileUserPattern } from './user-patterns.ts';
import { findWebCredentials } from './web-credentials.ts';
import { unfinishedBlockStart } from './wrapped-lines.ts';

type Finder = (text: string) => SecretFinding[];

const COLOUR_CODE = /(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e)\[[\d;:]{0,40}[mK]/g;
const COLOUR_OPENINGS = ['\x1b', '\\u001', '\\x1', '\\033', '\\e['];
const PARTIAL_COLOUR_CODE = /\x1b(?:\[[\d;:]{0,40})?$/;
const AFTER_COLOURED_WORD = new RegExp(String.raw`(?<=[A-Za-z\d](?:${COLOUR_CODE.source}){1,4})`, 'y');
const BEFORE_WORD = new RegExp(String.raw`(?:${COLOUR_CODE.source}){0,4}[A-Za-z\d+(]`, 'y');
const GLUED_ROUNDS = 3;

export interface Search {
  readonly file?: string | undefined;
  /** Values recognised within this range are remembered. */
  readonly learn?: Range;
}

/** Decides which parts of a text are secret. */
export class Detector {
  readonly known = new KnownValues();
  /** The more specific come first, since the first to find a value names its kind. */
  readonly #finders: Finder[];
  readonly #exempt: ReadonlySet<string>;
  readonly #clean = new CleanTexts(this.known);
  readonly #needsWholeLines: boolean;
  readonly #isIssued: (placeholder: string) => boolean;

  constructor(settings: SecretSettings, isIssued: (placeholder: string) => boolean) {
    const { patterns = [], exempt = [], emailAddresses, phoneNumbers } = settings;
    this.#finders = [...patterns.map(compileUserPattern), findTokens, findPrivateKeys, findWebCredentials];
    this.#finders.push(findPersonalNumbers, findNamedValues);
    if (emailAddresses) this.#finders.push(findEmailAddresses);
    if (phoneNumbers) this.#finders.push(findPhoneNumbers);
    this.#exempt = new Set(exempt);
    this.#needsWholeLines = patterns.length > 0;
    this.#isIssued = isIssued;
  }

  /** In order, without overlaps. No finding spans a line break. */
  find(text: string, search: Search = {}): SecretFinding[] {
    const isOrdinary = search.file === undefined || !isSecretFile(search.file);
    if (isOrdinary && this.#clean.has(text)) return [];
    let findings = this.#findOnce(text, search);
    // What a placeholder hides depends on which have been issued.
    if (findings.length === 0 && placeholderRanges(text).length === 0) this.#clean.add(text);
    // A placeholder ends a word, so hiding one secret can uncover another that was glued to it.
    for (let round = 0; round < GLUED_ROUNDS && findings.some((found) => isGlued(text, found)); round++) {
      const more = without(this.#findOnce(blanked(text, findings), search), findings);
      if (more.length === 0) break;
      findings = merged([...findings, ...more]);
    }
    return findings;
  }

  /** What the rules alone find, overlaps included. */
  recognise(text: string, file?: string): SecretFinding[] {
    const findings = this.#finders.flatMap((finder) => finder(text));
    const inFile = file !== undefined && isSecretFile(file) ? findSecretFileValues(text, file) : [];
    return this.#notExempt(text, [...findings, ...inFile]);
  }

  isExempt(value: string): boolean {
    return this.#exempt.has(value);
  }

  /** The length of the start of a text whose findings no further text can change. It is at least `floor`. */
  settledLength(text: string, floor: number, file?: string): number {
    let cut = text.length;
    if (this.#needsWholeLines || (file !== undefined && isSecretFile(file))) cut = text.lastIndexOf('\n') + 1;
    // A carriage return may be half of the break in wrapped base64, and a surrogate half of a character.
    const incomplete = /[\ud800-\udbff]$|[A-Za-z\d+/=]{44}\r$/.test(text.slice(-45)) ? 1 : 0;
    cut = Math.min(cut, wordStart(text, text.length - incomplete, floor));
    if (cut <= floor) return floor;
    const plain = withoutColour(text.includes('\x1b') ? text.replace(PARTIAL_COLOUR_CODE, '') : text);
    const starts = [
      unfinishedNumberStart(plain.text),
      unfinishedBlockStart(plain.text),
      this.known.unfinishedStart(plain.text),
    ];
    cut = wordStart(text, Math.min(cut, plain.origin(Math.min(...starts))), floor);
    return Math.max(floor, wordStart(text, cutBeforeKey(text, cut), floor));
  }

  #findOnce(text: string, { file, learn }: Search): SecretFinding[] {
    const placeholders = placeholderRanges(text);
    const readable = blanked(text, placeholders);
    const plain = withoutColour(readable);
    // Colour codes may split a secret, as grep's do, or be all that parts it from its neighbour.
    const readings = plain.text === readable ? [plain] : [plain, new Projection(readable, [])];
    const recognised: SecretFinding[] = [];
    for (const reading of readings) {
      for (const found of this.recognise(reading.text, file)) {
        const whole = reading.whole(found);
        const value = reading.text.slice(found.start, found.end);
        if (reading !== plain && value.includes('\x1b')) continue;
        recognised.push(whole);
        const learnable = learn && whole.start >= learn.start && whole.end <= learn.end && !value.includes('\0');
        if (learnable) this.known.remember(value, found.kind);
      }
    }
    // Dressing a known value as a placeholder does not get it through.
    const issued = placeholders.filter(({ start, end }) => this.#isIssued(text.slice(start, end)));
    const searched = issued.length === placeholders.length ? plain : withoutColour(blanked(text, issued));
    const known = this.#notExempt(searched.text, this.known.find(searched.text)).map((found) => searched.whole(found));
    return merged([...without(merged(recognised), placeholders), ...known]);
  }

  #notExempt(text: string, findings: SecretFinding[]): SecretFinding[] {
    if (this.#exempt.size === 0) return findings;
    return findings.filter(({ start, end }) => !this.isExempt(text.slice(start, end)));
  }
}

function withoutColour(text: string): Projection {
  const coloured = COLOUR_OPENINGS.some((opening) => text.includes(opening));
  return new Projection(text, coloured ? rangesOf(COLOUR_CODE, text) : []);
}

function blanked(text: string, ranges: readonly Range[]): string {
  return replaced(text, ranges, ({ start, end }) => '\0'.repeat(end - start));
}

function isGlued(text: string, { start, end }: Range): boolean {
  return !startsWord(text, start) || !!matchAt(AFTER_COLOURED_WORD, text, start) || !!matchAt(BEFORE_WORD, text, end);
}
