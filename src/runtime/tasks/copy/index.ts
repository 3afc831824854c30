import { Disk } from '../../../undo/disk.ts';
import { withSlashes } from '../../../base/paths.ts';
import { toText } from '../../../undo/names.ts';
import { statOf } from '../../../security/protection/reading.ts';
import { receiptFiles } from '../../receipts/files.ts';
import { protectionOf } from '../../../security/sandbox/confine.ts';
import { openRedactor } from '../../../security/secrets/open-redactor.ts';
import { diffOf } from '../../../undo/history/diff.ts';
import { describeChanges } from '../../../undo/history/describe.ts';
import { changesOn, fingerprintOf, ignoredIn, isUsersOwn, trackedIn } from './changes.ts';
import type { TurnDiff } from '../../../undo/history-types.ts';
import { TaskSecrets } from './secrets.ts';
import type { TaskRecord, TaskResult } from '../records.ts';
import type { Store } from '../../../store/store-types.ts';
import { Side } from './side.ts';
import type { Settings } from '../../../config/settings.ts';
import type { Redactor } from '../../../security/secrets/redactor-types.ts';
import type { Redacted } from '../../../protocol/redacted.ts';
import { type Places, placesOf } from '../places.ts';
import { PaddockError } from '../../../base/errors.ts';
import type { Change, FileState } from '../../../undo/states.ts';
import { Base } from './base.ts';
import path from 'node:path';

/** A task's copy beside the user's folder, at one moment. */
export class Copy {
  readonly task: TaskRecord;
  readonly places: Places;
  readonly settings: Settings;
  readonly base: Base;
  readonly secrets: TaskSecrets;
  readonly own: Side;
  /** Of no use in a worker, which may see the copy at that path. */
  readonly users: Side;
  /** What the task has done. */
  readonly changes: readonly Change[];
  /** Folders below the root that hold a repository. */
  readonly repositories: string[] = [];
  readonly isDerived: (path: string) => boolean;
  readonly isIgnored: (path: string) => boolean;
  readonly #redactor: Redactor;

  constructor(task: TaskRecord, settings: Settings, store: Store) {
    this.task = task;
    this.settings = settings;
    this.places = placesOf(settings.scope.folders, task);
    if (task.bytes === undefined || !statOf(this.places.root)) {
      throw new PaddockError('task_closed', `the copy of task ${task.id} is gone`, {
        hint: `\`paddock receipt ${task.id}\` tells what it did`,
      });
    }
    this.base = new Base(this.places, settings.scope);
    this.secrets = new TaskSecrets(settings, store, task.root);
    this.own = new Side(this.places.root, task.root, this.base.manifest.hash, this.secrets);
    this.users = new Side(task.root, task.root, this.base.manifest.hash, this.secrets);
    const isTracked = trackedIn(this.places.root, settings.scope);
    this.changes = changesOn(this.own, this.base, {
      isOwn: (folder) => !task.dependencies.includes(toText(folder)) && isTracked(folder),
      onRepository: (folder) => this.repositories.push(folder),
    });
    this.isIgnored = ignoredIn(this.own.disk, settings);
    // Git tracks some files that its rules name. Their content is known.
    this.base.prefetch(this.changes.map(({ before }) => before));
    const kept = new Set(
      this.changes.flatMap(({ path: name, before }) =>
        before.kind === 'file' && before.size > 0 && this.base.read(before) ? name : [],
      ),
    );
    this.isDerived = (name) =>
      !kept.has(name) && this.isIgnored(name) && !isUsersOwn(name, this.secrets) && !isTracked(name);
    this.#redactor = openRedactor(settings, store);
    this.#redactor.learnFiles(this.secrets.files.map((name) => toText(this.users.disk.absolute(name))));
    for (const standIn of this.base.manifest.standIns) this.#redactor.learn(standIn, 'stand-in');
  }

  /** Stands for the task's changes. */
  get fingerprint(): string {
    return fingerprintOf(this.changes);
  }

  /** Files that the user's git ignores are only named. The task's own rules cannot keep a file out of review. */
  diff(): Redacted<TurnDiff> {
    const { id: turn, chat, title: label } = this.task;
    const afters = new Set(this.changes.map(({ after }) => after));
    const read = (name: string, state: FileState): Buffer | undefined =>
      afters.has(state) ? this.own.read(name) : this.base.read(state);
    const protection = protectionOf(this.settings.scope);
    const options = {
      redactor: this.#redactor,
      isHidden: (file: string, isFolder: boolean) => protection.isIgnored(file, isFolder),
    };
    const originals = this.settings.scope.task?.originals ?? this.task.workspace;
    const usersRoot = path.resolve(originals, path.relative(this.task.workspace, this.task.root));
    const isIgnoredByUser = ignoredIn(new Disk(usersRoot), this.settings);
    const isOnlyNamed = ({ path: name }: Change): boolean => this.isDerived(name) && isIgnoredByUser(name);
    const derived = this.changes.filter(isOnlyNamed);
    const shown = this.changes.filter((change) => !isOnlyNamed(change));
    const diff = diffOf({ disk: this.users.disk, read }, { turn, chat, label }, shown, options);
    const named = describeChanges(derived).map((change) => ({ ...change, patch: '', isUncertain: false }));
    return this.#redactor.value({ ...diff, files: [...diff.files, ...named] });
  }

  result(): TaskResult {
    const inRoot = withSlashes(path.relative(this.task.root, this.task.workspace));
    const files = this.changes.flatMap((change) =>
      receiptFiles(
        change,
        () => this.own.read(change.path),
        this.#redactor,
        toText(this.users.disk.absolute(change.path)),
      ).map((file) => ({ ...file, name: path.posix.relative(`/${inRoot}`, `/${file.name}`) })),
    );
    return { files, isAsEnded: this.task.endedWith === this.fingerprint };
  }
}
