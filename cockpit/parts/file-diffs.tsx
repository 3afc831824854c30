import { oneLine } from '../../src/base/terminal-text.ts';
import { counted } from '../../src/base/wording.ts';
import type { OutputOf } from '../../src/frontends/web/api/contract.ts';
import { Fold } from './fold.tsx';
import { FileName } from './file-list.tsx';
import type { DiffLine } from '../../src/frontends/views/diff-lines.ts';
import { Diff, DiffCount } from '../text/diff.tsx';
import { Badge, Callout } from './basics.tsx';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

const FILES_OPEN = 8;
const FILES_AT_ONCE = 200;

interface FileDiffsProps {
  readonly diff: OutputOf<'GET /chats/{chat}/diff'>;
  readonly actions?: (path: string) => VNode;
  /** Paths that begin folded. */
  readonly closed?: readonly string[];
  readonly onComment?: (path: string, line: DiffLine) => void;
}

export function FileDiffs({ diff: { files, uncovered }, actions, closed = [], onComment }: FileDiffsProps): VNode {
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  return (
    <>
      {files.slice(0, limit).map((file, index) => (
        <Fold
          key={file.path}
          class="card"
          prefersOpen={index < FILES_OPEN && file.patch !== '' && !closed.includes(file.path)}
          actions={actions?.(file.path)}
          summary={
            <>
              <FileName change={file} />
              {file.isUncertain && <Badge tone="warn">may be yours</Badge>}
              <DiffCount patch={file.patch} />
            </>
          }
        >
          <Diff
            patch={file.patch || 'No text to compare.'}
            onComment={onComment && ((line) => onComment(file.path, line))}
          />
        </Fold>
      ))}
      {files.length > limit && (
        <button type="button" class="more" onClick={() => setLimit(limit * 4)}>
          {counted(files.length - limit, 'more path')}
        </button>
      )}
      {uncovered.length > 0 && (
        <Callout tone="warn">
          Undo does not cover {oneLine(uncovered.map(({ path, reason }) => `${path} (${reason})`).join(', '))}
        </Callout>
      )}
    </>
  );
}
