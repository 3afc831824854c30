import { Markdown, type MarkdownTheme } from '@earendil-works/pi-tui/dist/components/markdown.js';
import { setCapabilities } from '@earendil-works/pi-tui/dist/terminal-image.js';
import { makeVisible } from '../../../base/terminal-text.ts';
import { breakSpans, hang } from '../ui/layout.ts';
import { blue, bold, cyan, dim, italic, plain, struck, underline } from '../ui/style.ts';
import { highlight } from './code.ts';

// A terminal's hyperlink hides where it leads, so a link's address is printed instead.
setCapabilities({ images: null, trueColor: false, hyperlinks: false });

/** Text that has found no natural end by this length is cut, so that each frame's work stays bounded. */
const MAX_OPEN_LENGTH = 4000;
/** How many earlier lines of code the highlighter sees, for comments and strings that span lines. */
const CONTEXT_LINES = 60;
const LONG_LINE = new RegExp(`.{1,${MAX_OPEN_LENGTH}}`, 'gsu');
const FENCE = /^(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;

const THEME: MarkdownTheme = {
  heading: bold,
  link: blue,
  linkUrl: dim,
  code: cyan,
  codeBlock: plain,
  codeBlockBorder: dim,
  quote: plain,
  quoteBorder: dim,
  hr: dim,
  listBullet: dim,
  bold,
  italic,
  strikethrough: struck,
  underline,
  codeBlockIndent: '',
  highlightCode: (code, language) => highlight(code, language).map((spans) => breakSpans(spans, Infinity).join('')),
};

interface Fence {
  readonly marker: string;
  readonly language: string;
}

/** Lays out a reply as it grows. A paragraph is final once the next begins, and a line of code once it ends. */
export class MarkdownStream {
  /** The last line so far, which has no end yet. */
  #partial = '';
  /** Whole lines that are not final. */
  #open: string[] = [];
  #openLength = 0;
  #fence: Fence | undefined;
  #earlierCode: string[] = [];
  #hasBegun = false;

  /** Gives the lines that have become final. */
  push(text: string, width: number): string[] {
    const lines = (this.#partial + text).split(/\r?\n/);
    const pieces = (lines.pop() ?? '').match(LONG_LINE) ?? [];
    this.#partial = pieces.pop() ?? '';
    const whole = [...lines.flatMap((line) => line.match(LONG_LINE) ?? ['']), ...pieces];
    const finished = whole.flatMap((line) => this.#take(line, width));
    return this.#fence ? [...finished, ...this.#flush(width)] : finished;
  }

  end(width: number): string[] {
    return [...(this.#partial === '' ? [] : this.push('\n', width)), ...this.#flush(width)];
  }

  /** How the rest looks for now. */
  preview(width: number): string[] {
    const mayBeFence = /^(`*$|```|~~~)/.test(this.#partial);
    return this.#layOut(mayBeFence ? this.#open : [...this.#open, this.#partial], width);
  }

  #take(line: string, width: number): string[] {
    const [, marker, language = ''] = FENCE.exec(this.#fence ? line.replace(/^ {1,3}/, '') : line) ?? [];
    const closes = this.#fence && marker?.startsWith(this.#fence.marker) && language === '';
    if (closes || (marker && !this.#fence)) {
      const finished = this.#flush(width);
      this.#fence = marker && !closes ? { marker, language } : undefined;
      this.#earlierCode = [];
      return finished;
    }
    const startsBlock = !this.#fence && /^\S/.test(line) && this.#open.at(-1)?.trim() === '';
    const finished = startsBlock || this.#openLength >= MAX_OPEN_LENGTH ? this.#flush(width) : [];
    this.#open.push(line);
    this.#openLength += line.length + 1;
    return finished;
  }

  #flush(width: number): string[] {
    const lines = this.#layOut(this.#open, width);
    if (this.#fence) this.#earlierCode = [...this.#earlierCode, ...this.#open].slice(-CONTEXT_LINES);
    this.#open = [];
    this.#openLength = 0;
    this.#hasBegun ||= lines.length > 0;
    return lines;
  }

  #layOut(source: readonly string[], width: number): string[] {
    const lines = this.#fence ? this.#code(source, this.#fence, width - 2) : prose(source.join('\n'), width - 2);
    if (lines.length === 0) return [];
    const gap = this.#earlierCode.length > 0 ? [] : [''];
    return [...gap, ...lines.map((line, index) => `${index === 0 && !this.#hasBegun ? '•' : ' '} ${line}`.trimEnd())];
  }

  #code(source: readonly string[], { language }: Fence, width: number): string[] {
    if (source.length === 0) return [];
    const lines = highlight([...this.#earlierCode, ...source].join('\n'), language).slice(-source.length);
    return lines.flatMap((spans) => breakSpans(spans, width - 2)).map((row) => `  ${row}`);
  }
}

function prose(source: string, width: number): readonly string[] {
  const text = makeVisible(source)
    .replace(/^\s*\n/, '')
    .trimEnd();
  if (text === '') return [];
  try {
    return new Markdown(text, 0, 0, THEME, undefined, { renderLatex: false }).render(Math.max(2, width));
  } catch {
    // Thousands of nested quotes overflow the parser's stack.
    return hang('', text, width);
  }
}

export function markdown(text: string, width: number): string[] {
  const stream = new MarkdownStream();
  return [...stream.push(text, width), ...stream.end(width)];
}
