import type { CallItem } from '../../src/protocol/transcript.ts';
import { countLines } from '../../src/base/count-lines.ts';
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { counted } from '../../src/base/wording.ts';
import { type DiffLine, diffLines } from '../../src/frontends/views/diff-lines.ts';
import { Highlighted } from './code.tsx';

const LINES_AT_ONCE = 400;
const SIGNS: Partial<Record<DiffLine['kind'], string>> = { added: '+', removed: '−', same: ' ' };

interface DiffProps {
  readonly patch: string;
  /** Keeps the lines that name the files. */
  readonly withHeaders?: boolean;
  readonly onComment?: (line: DiffLine) => void;
}

export function Diff({ patch, withHeaders, onComment }: DiffProps): VNode {
  const all = useMemo(() => diffLines(patch), [patch]);
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const lines = all.filter(({ kind }) => withHeaders || kind !== 'header');
  const language = all
    .findLast(({ kind, text }) => kind === 'header' && /\.\w+$/.test(text))
    ?.text.split('.')
    .at(-1);
  return (
    <div class="diff">
      {lines.slice(0, limit).map(({ kind, text, before, after }, index) => (
        <div class={`line ${kind}`}>
          {onComment && SIGNS[kind] && (
            // The keyboard has one button for the whole file, and not one stop a line.
            <button
              type="button"
              class="comment"
              tabIndex={-1}
              aria-label={`Comment on ${after === undefined ? `old line ${before}` : `line ${after}`}`}
              onClick={() => lines[index] && onComment(lines[index])}
            />
          )}
          <span class="number">{before}</span>
          <span class="number">{after}</span>
          <span class="sign">{SIGNS[kind]}</span>
          <span class="content">
            <Highlighted text={text} language={SIGNS[kind] && language} />
          </span>
        </div>
      ))}
      {lines.length > limit && (
        <button type="button" class="more" onClick={() => setLimit(limit * 4)}>
          {counted(lines.length - limit, 'more line')}
        </button>
      )}
    </div>
  );
}

export function DiffCount({ patch, lines }: { readonly patch: string; readonly lines?: CallItem['lines'] }): VNode {
  const { added, removed } = useMemo(() => lines ?? countLines(patch), [patch]);
  return (
    <span class="diff-count">
      {added > 0 && <span class="added">+{added}</span>}
      {removed > 0 && <span class="removed">−{removed}</span>}
    </span>
  );
}
