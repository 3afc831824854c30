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
}

export function Diff({ patch, withHeaders }: DiffProps): VNode {
  const all = useMemo(() => diffLines(patch), [patch]);
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const lines = all.filter(({ kind }) => withHeaders || kind !== 'header');
  const language = all
    .findLast(({ kind, text }) => kind === 'header' && /\.\w+$/.test(text))
    ?.text.split('.')
    .at(-1);
  return (
    <div class="diff">
      {lines.slice(0, limit).map(({ kind, text, before, after }) => (
        <div class={`line ${kind}`}>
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

export function DiffCount({ patch }: DiffProps): VNode {
  const lines = useMemo(() => diffLines(patch), [patch]);
  const count = (wanted: DiffLine['kind']): number => lines.filter(({ kind }) => kind === wanted).length;
  return (
    <span class="diff-count">
      {count('added') > 0 && <span class="added">+{count('added')}</span>}
      {count('removed') > 0 && <span class="removed">−{count('removed')}</span>}
    </span>
  );
}
