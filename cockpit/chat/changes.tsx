import { FileDiff, Redo2, Undo2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { oneLine } from '../../src/base/terminal-text.ts';
import { counted } from '../../src/base/wording.ts';
import type { RecordedTurn } from '../../src/undo/history-types.ts';
import { api } from '../api.ts';
import { Badge, Callout, Empty, Loaded, When } from '../parts/basics.tsx';
import { FileName } from '../parts/file-list.tsx';
import { Fold } from '../parts/fold.tsx';
import { useResource } from '../state/hooks.ts';
import { Diff, DiffCount } from '../text/diff.tsx';
import { restoring } from './restore-dialog.tsx';

const FILES_OPEN = 8;
const MAX_FILES = 500;

interface ChangesProps {
  readonly turns: readonly RecordedTurn[];
  /** The turn to open; by default, the latest. */
  readonly chosen?: string;
}

export function Changes({ turns, chosen = turns[0]?.turn }: ChangesProps): VNode {
  if (turns.length === 0) {
    return (
      <Empty icon={FileDiff} title="No changes yet">
        What a turn does to files, by tool or by command, appears here and can be undone.
      </Empty>
    );
  }
  return (
    <>
      <div class="toolbar">
        <p class="muted">{counted(turns.length, 'turn')} changed files.</p>
        {turns.some(({ undone }) => undone !== 'no') && (
          <button type="button" class="button small" onClick={() => (restoring.value = { kind: 'redo' })}>
            <Redo2 /> Redo
          </button>
        )}
      </div>
      {turns.map((turn) => (
        <Turn key={turn.turn} turn={turn} isChosen={turn.turn === chosen} />
      ))}
    </>
  );
}

function Turn({ turn, isChosen }: { readonly turn: RecordedTurn; readonly isChosen: boolean }): VNode {
  const summary = (
    <>
      <span class="title">{oneLine(turn.label)}</span>
      {turn.undone !== 'no' && <Badge tone="warn">{turn.undone === 'yes' ? 'undone' : 'partly undone'}</Badge>}
      <span class="muted wide-only">
        {counted(turn.changes.length, 'path')} · <When time={turn.time} />
      </span>
    </>
  );
  const undo = turn.undone !== 'yes' && (
    <button type="button" class="button small" onClick={() => (restoring.value = { kind: 'undo', turn: turn.turn })}>
      <Undo2 /> Undo turn
    </button>
  );
  return (
    <Fold class="turn" summary={summary} actions={undo} prefersOpen={isChosen}>
      <Files turn={turn} />
    </Fold>
  );
}

function Files({ turn: { chat, turn, undone, changes } }: { readonly turn: RecordedTurn }): VNode {
  const diff = useResource(() => api('GET /chats/{chat}/turns/{id}', { chat, id: turn }), [turn, changes.length]);
  const revert = (path: string): VNode => (
    <button
      type="button"
      class="quiet"
      aria-label={`Revert ${oneLine(path)}`}
      onClick={() => (restoring.value = { kind: 'undo', turn, files: [path] })}
    >
      <Undo2 /> Revert
    </button>
  );
  return (
    <Loaded resource={diff}>
      {({ files, uncovered }) => (
        <>
          {files.slice(0, MAX_FILES).map((file, index) => (
            <Fold
              key={file.path}
              class="card"
              prefersOpen={index < FILES_OPEN && file.patch !== ''}
              actions={undone !== 'yes' && revert(file.path)}
              summary={
                <>
                  <FileName change={file} />
                  {file.isUncertain && <Badge tone="warn">may be yours</Badge>}
                  <DiffCount patch={file.patch} />
                </>
              }
            >
              <Diff patch={file.patch || 'No text to compare.'} />
            </Fold>
          ))}
          {files.length > MAX_FILES && <p class="muted">And {counted(files.length - MAX_FILES, 'more path')}.</p>}
          {uncovered.length > 0 && (
            <Callout tone="warn">
              Undo does not cover {oneLine(uncovered.map(({ path, reason }) => `${path} (${reason})`).join(', '))}
            </Callout>
          )}
        </>
      )}
    </Loaded>
  );
}
