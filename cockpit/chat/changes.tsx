import { FileDiffs } from '../parts/file-diffs.tsx';
import { FileDiff, Redo2, Undo2 } from 'lucide-preact';
import type { VNode } from 'preact';
import { oneLine } from '../../src/base/terminal-text.ts';
import { counted } from '../../src/base/wording.ts';
import type { RecordedTurn } from '../../src/undo/history-types.ts';
import { api } from '../api.ts';
import { Badge, Empty, Loaded, When } from '../parts/basics.tsx';
import { Fold } from '../parts/fold.tsx';
import { useResource } from '../state/hooks.ts';
import { restoring } from './restore-dialog.tsx';

interface ChangesProps {
  readonly turns: readonly RecordedTurn[];
  /** The turn to open; by default, the latest. */
  readonly chosen?: string;
  /** Changes whenever the files may have. */
  readonly version: string;
}

export function Changes({ turns, version, chosen = turns[0]?.turn }: ChangesProps): VNode {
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
        <Turn key={turn.turn} turn={turn} version={version} isChosen={turn.turn === chosen} />
      ))}
    </>
  );
}

interface TurnProps {
  readonly turn: RecordedTurn;
  readonly version: string;
}

function Turn({ turn, version, isChosen }: TurnProps & { readonly isChosen: boolean }): VNode {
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
      <Files turn={turn} version={version} />
    </Fold>
  );
}

function Files({ turn: { chat, turn, reverted }, version }: TurnProps): VNode {
  const diff = useResource(() => api('GET /chats/{chat}/turns/{id}', { chat, id: turn }), [turn, version]);
  const revert = (path: string): VNode =>
    reverted.includes(path) ? (
      <Badge tone="warn">reverted</Badge>
    ) : (
      <button
        type="button"
        class="quiet"
        aria-label={`Revert ${oneLine(path)}`}
        onClick={() => (restoring.value = { kind: 'undo', turn, files: [path] })}
      >
        <Undo2 /> Revert
      </button>
    );
  return <Loaded resource={diff}>{(value) => <FileDiffs diff={value} actions={revert} closed={reverted} />}</Loaded>;
}
