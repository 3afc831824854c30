import { MIMEType, TextDecoder } from 'node:util';
import vm from 'node:vm';
import type { HtmlToTextOptions } from 'html-to-text';
import { Refusal } from '../../base/errors.ts';
import type { Download } from './download.ts';

const CONVERSION_MS = 5000;
const UNREAD = ['head', 'script', 'style', 'template', 'svg', 'img', 'nav', 'select', '[hidden]'];

/** A download as text. HTML loses its markup, scripts and menus, and keeps headings, lists, tables, code and links. */
export async function readableText({ url, contentType = 'text/plain', body }: Download): Promise<string> {
  const { essence, text } = decode(contentType, body);
  if (text.includes('\0')) {
    throw new Refusal('encoding', 'That address holds binary data, not text. Download it with run_command instead.');
  }
  if (essence !== 'text/html' && essence !== 'application/xhtml+xml') return text;
  const { convert } = await import('html-to-text');
  try {
    // A page can be nested so that parsing takes minutes, and only `vm` can interrupt that.
    const context = { run: () => convert(text, optionsFor(url)) };
    return vm.runInNewContext('run()', context, { timeout: CONVERSION_MS }) as string;
  } catch {
    throw new Refusal(
      'too_large',
      'That page is too intricate to turn into text. Download it with run_command instead.',
    );
  }
}

function decode(contentType: string, body: Buffer): { essence: string; text: string } {
  try {
    const { essence, params } = new MIMEType(contentType);
    return { essence, text: new TextDecoder(params.get('charset') ?? 'utf-8').decode(body) };
  } catch {
    throw new Refusal('encoding', 'The server named an unknown type or character set. Download it with run_command.');
  }
}

function optionsFor(page: URL): HtmlToTextOptions {
  const pathRewrite = (link: string): string => (URL.canParse(link, page.href) ? new URL(link, page).href : link);
  return {
    wordwrap: false,
    formatters: {
      markedHeading(element, walk, builder) {
        builder.openBlock({ leadingLineBreaks: 2 });
        builder.addInline(`${'#'.repeat(Number(element.name?.slice(1)))} `);
        walk(element.children, builder);
        builder.closeBlock({ trailingLineBreaks: 2 });
      },
      cell(element, walk, builder) {
        builder.addInline(' | ');
        walk(element.children, builder);
      },
    },
    selectors: [
      ...UNREAD.map((selector) => ({ selector, format: 'skip' })),
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, format: 'markedHeading' })),
      ...['td', 'th'].map((selector) => ({ selector, format: 'cell' })),
      ...['tr', 'dt', 'dd'].map((selector) => ({
        selector,
        format: 'block',
        options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
      })),
      { selector: 'a[href^="#"]', format: 'inline' },
      { selector: 'a', options: { pathRewrite, hideLinkHrefIfSameAsText: true } },
    ],
  };
}
