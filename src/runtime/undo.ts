// Undo for every front end. All that it gives has passed the redactor, and all that it changes is in the timeline.
import type { Settings } from '../config/settings.ts';
import type { Actor } from '../protocol/questions.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { protectionOf } from '../security/sandbox/confine.ts';
import { openRedactor } from '../security/secrets/open-redactor.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';
import type { Store } from '../store/store-types.ts';
import type {
  History,
  RecordedTurn,
  RedoOptions,
  RestoreReport,
  TurnDiff,
  UndoOptions,
} from '../undo/history-types.ts';
import { openCheckpoints } from '../undo/index.ts';

export { NOTHING, isIncomplete } from '../undo/history-types.ts';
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
  async diff(turn?: string, chat?: string): Promise<Redacted<TurnDiff> | undefined> {
    const history = await this.#open();
    const protection = protectionOf(this.#settings.scope);
    this.#redactor.learnFiles(protection.sensitivePaths().secretFiles);
    const isHidden = (file: string, isFolder: boolean): boolean => protection.isIgnored(file, isFolder);
    return history.diff({ turn, chat, redactor: this.#redactor, isHidden });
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

  /** What a killed command did to them must not become part of its turn, or a redo would plant it again. */
  #recoverProtectedFiles(): void {
    for (const { message } of protectionOf(this.#settings.scope).recover()) {
      this.#onNotice?.(this.#redactor.text(message));
    }
  }

  #open(): Promise<History> {
    this.#recoverProtectedFiles();
    const { scope, environment } = this.#settings;

    this.#history ??= openCheckpoints({ scope, environment, sealer: this.#store.sealer }).history();
    return this.#history;
  }

  /** Filed in each chat whose work it touches, under the earliest turn of that chat. Its model learns of it there. */
  #record(actor: Actor, kind: 'undo' | 'redo', { turns, changes }: RestoreReport): void {
    const { timeline, chats } = this.#store;
    const paths = this.#redactor.value(changes.map((change) => change.path));
    const earliest = new Map(turns.length > 0 ? turns.map(({ chat, turn }) => [chat, turn]) : [['', '']]);
    for (const [chat, turn] of earliest) {
      timeline.append(actor, { kind, workspace: this.#settings.scope.workspace, turn, paths }, chats.get(chat)?.id);
    }
    this.#store.flush();
  }
}
