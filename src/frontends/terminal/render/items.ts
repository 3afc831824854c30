import { makeVisible } from '../../../base/terminal-text.ts';
import { counted, grouped } from '../../../base/wording.ts';
import type { FileChange } from '../../../protocol/events.ts';
import type { EndItem, Item, NoticeItem, PromptItem } from '../../../protocol/transcript.ts';
import { formatDollars, formatDuration, formatTokens, hiddenValues } from '../../views/describe.ts';
import { type Block, type Fact, brief, clip, hang, table } from '../ui/layout.ts';
import { bold, cyan, dim, green, italic, red, yellow } from '../ui/style.ts';
import { type Detail, describeHidden, isLookUp, renderCall } from './call.ts';
import { markdown } from './markdown.ts';

const FOLDED_PROMPT_LENGTH = 2000;
const FOLDED_PROMPT_ROWS = 12;
const MAX_FILES_LISTED = 8;
const MARKS = { added: green('+'), changed: yellow('~'), deleted: red('-') } as const;
const ENDINGS = {
  done: 'Done',
  interrupted: 'Stopped',
  limit: 'Reached a limit',
  stalled: 'Stalled',
  error: 'Failed',
} as const;

/** An item's lines, with the blank one that parts it from `previous`. */
export function renderItem(item: Item, previous: Item | undefined, width: number, detail: Detail): string[] {
  switch (item.type) {
    case 'prompt':
      return ['', ...prompt(item, width, detail)];
    case 'text':
      return markdown(item.text, width);
    case 'reasoning':
      return ['', ...reasoning(item.text, width, detail)];
    case 'call': {
      const joins = previous?.type === 'call' && isLookUp(previous) && isLookUp(item);
      return [...(joins ? [] : ['']), ...renderCall(item, width, detail)];
    }
    case 'notice':
      return [...notice(item)(width)];
    case 'end':
      return ['', ...ending(item, width)];
  }
}

/** Paddock's own remark. */
export function remark(text: string): Block {
  return (width) => ['', ...hang(dim('• '), makeVisible(text), width)];
}

export function section(title: string, facts: readonly Fact[]): Block {
  return (width) => ['', ...hang(dim('• '), bold(title), width), ...table(facts, width)];
}

export function warning(text: string): Block {
  return (width) => ['', ...hang(yellow('! '), yellow(makeVisible(text)), width)];
}

export function failure({ message, hint }: { readonly message: string; readonly hint?: string }): Block {
  return (width) => [
    '',
    ...hang(red(bold('error: ')), makeVisible(message), width),
    ...(hint ? hang(dim('hint: '), makeVisible(hint), width) : []),
  ];
}

function fileList(changes: readonly FileChange[], width: number): string[] {
  const listed = changes.slice(0, MAX_FILES_LISTED).map(({ kind, path }) => `  ${MARKS[kind]} ${brief(path)}`);
  const rest = changes.length - listed.length;
  return [...listed.map((line) => clip(line, width)), ...(rest > 0 ? [dim(`  and ${grouped(rest)} more`)] : [])];
}

function prompt(item: PromptItem, width: number, detail: Detail): string[] {
  const text = detail === 'whole' ? item.text : item.text.slice(0, FOLDED_PROMPT_LENGTH);
  const all = hang(bold(cyan('› ')), bold(makeVisible(item.isCommand ? `!${text}` : text)), width);
  const rows = detail === 'whole' ? all : all.slice(0, FOLDED_PROMPT_ROWS);
  const isCut = rows.length < all.length || text !== item.text;
  const hidden = hiddenValues([item]).map(({ kind }) => kind);
  return [
    ...rows,
    ...(isCut ? [dim('  … (ctrl+o)')] : []),
    ...(item.images > 0 ? [dim(`  └ ${counted(item.images, 'image')}`)] : []),
    ...(hidden.length > 0 ? hang(dim('  └ '), describeHidden(hidden), width) : []),
  ];
}

function reasoning(text: string, width: number, detail: Detail): string[] {
  if (detail === 'whole') return hang(dim('∴ '), dim(italic(makeVisible(text.trim()))), width);
  return [
    clip(
      dim(
        `∴ ${italic(
          brief(
            text
              .trim()
              .slice(0, width * 2)
              .replace(/\s+/g, ' '),
          ),
        )}`,
      ),
      width,
    ),
  ];
}

function notice({ kind, message }: NoticeItem): Block {
  if (kind === 'steering') return warning(`Text aimed at the model, at ${message}. The gate is stricter now (/flags).`);
  return kind === 'compaction' ? remark(message) : warning(message);
}

function ending({ reason, error, changes, refused, usage, dollars, milliseconds }: EndItem, width: number): string[] {
  const hasUsage = usage.inputTokens + usage.outputTokens > 0;
  const summary = [
    `${ENDINGS[reason]} after ${formatDuration(milliseconds)}`,
    refused && `${refused.length} refused`,
    hasUsage && `${formatTokens(usage.inputTokens)} in, ${formatTokens(usage.outputTokens)} out`,
    dollars !== undefined && formatDollars(dollars),
  ];
  const undo = `${counted(changes.length, 'file')} changed ${dim('·')} ${cyan('/diff')} reviews, ${cyan('/undo')} restores`;
  return [
    ...(error ? [...failure(error)(width).slice(1), ''] : []),
    ...hang('  ', dim(summary.filter(Boolean).join(' · ')), width),
    ...(changes.length > 0 ? [...hang('  ', undo, width), ...fileList(changes, width)] : []),
  ];
}
