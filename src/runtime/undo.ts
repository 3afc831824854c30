// Undo for every front end. All that it gives has passed the redactor, and all that it changes is in the timeline.
import path from 'node:path';
import type { Settings } from '../config/settings.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { openRedactor } from '../security/gate/guards.ts';
import { createProtection } from '../security/protection/index.ts';
import type { Protection } from '../security/protection/protection-types.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';
import type { Actor, Store } from '../store/store-types.ts';
import type {
  History,
  RecordedTurn,
  RedoOptions,
  RestoreReport,
  TurnDiff,
  UndoOptions,
} from '../undo/history-types.ts';
import { openCheckpoints } from '../undo/index.ts';

export type { RecordedTurn, RedoOptions, RestoreReport, TurnDiff, UndoOptions } from '../undo/history-types.ts';

/** The recorded turns of one workspace. It needs no open chat, holds nothing open, and is safe beside a running turn. */
export class Undo {
  readonly #settings: Settings;
  readonly #store: Store;
  // Its own, so that looking at old files teaches no chat's redactor where a secret may be written.
  readonly #redactor: Redactor;
  readonly #onNotice: ((message: Redacted) => void) | undefined;
  #history: Promise<History> | undefined;

  constructor(settings: Settings, store: Store, onNotice?: (message: Redacted) => void) {
    this.#onNotice = onNotice;
    this.#settings = settings;
    this.#store = store;
    this.#redactor = openRedactor(settings, store);
  }

  /** The turns that changed files, newest first: the workspace's, or with a whole id one chat's. */
  async turns(chat?: string): Promise<Redacted<RecordedTurn[]>> {
    const turns = await (await this.#open()).turns();
    return this.#redactor.value(turns.filter((turn) => chat === undefined || turn.chat === chat));
  }

  /** By default, of the turn that `undo` would take. Nothing if there is none. */
  async diff(turn?: string): Promise<Redacted<TurnDiff> | undefined> {
    const history = await this.#open();
    const protection = this.#protection();
    this.#redactor.learnFiles(protection.sensitivePaths().secretFiles);
    const isHidden = (file: string, isFolder: boolean): boolean => protection.isIgnored(file, isFolder);
    return history.diff({ turn, redactor: this.#redactor, isHidden });
  }

  /** `{ turn, files }` reverts some files of a turn, and `{ turn, rewind: true }` goes back to before it. */
  async undo(actor: Actor, options: UndoOptions = {}): Promise<Redacted<RestoreReport>> {
    const history = await this.#open();
    return this.#redactor.value(await history.undo(options, (report) => this.#record(actor, 'undo', report)));
  }

  async redo(actor: Actor, options: RedoOptions = {}): Promise<Redacted<RestoreReport>> {
    const history = await this.#open();
    return this.#redactor.value(await history.redo(options, (report) => this.#record(actor, 'redo', report)));
  }

  #protection(): Protection {
    const { scope } = this.#settings;
    return createProtection(scope, { quarantine: path.join(scope.folders.data, 'quarantine') });
  }

  /** What a killed command did to them must not become part of its turn, or a redo would plant it again. */
  #recoverProtectedFiles(): void {
    for (const { message } of this.#protection().recover()) this.#onNotice?.(this.#redactor.text(message));
  }

  #open(): Promise<History> {
    this.#recoverProtectedFiles();
    const { scope, environment } = this.#settings;
    const holdsSecret = (text: string, file: string): boolean => this.#redactor.find(text, file).length > 0;
    this.#history ??= openCheckpoints({ scope, environment, holdsSecret, sealer: this.#store.sealer }).history();
    return this.#history;
  }

  /** A rewind is filed under the earliest turn that it takes. */
  #record(actor: Actor, kind: 'undo' | 'redo', { turns, changes }: RestoreReport): void {
    const { timeline, chats } = this.#store;
    const earliest = turns.at(-1);
    const paths = this.#redactor.value(changes.map((change) => change.path));
    const event = { kind, workspace: this.#settings.scope.workspace, turn: earliest?.turn ?? '', paths };
    timeline.append(actor, event, earliest && chats.get(earliest.chat)?.id);
    this.#store.flush();
  }
}
