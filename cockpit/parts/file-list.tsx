import type { VNode } from 'preact';
import { oneLine } from '../../src/base/terminal-text.ts';
import { grouped } from '../../src/base/wording.ts';
import type { FileChange } from '../../src/protocol/events.ts';

const LETTERS = { added: 'A', changed: 'M', deleted: 'D' };

export function FileName({ change: { kind, path } }: { readonly change: FileChange }): VNode {
  return (
    <>
      <span class={`change-kind ${kind}`} role="img" aria-label={kind} title={kind}>
        {LETTERS[kind]}
      </span>
      <span class="path">{oneLine(path)}</span>
    </>
  );
}

export function FileList({
  changes,
  limit,
}: {
  readonly changes: readonly FileChange[];
  readonly limit: number;
}): VNode {
  return (
    <ul class="file-list">
      {changes.slice(0, limit).map((change) => (
        <li>
          <FileName change={change} />
        </li>
      ))}
      {changes.length > limit && <li class="muted">and {grouped(changes.length - limit)} more</li>}
    </ul>
  );
}
