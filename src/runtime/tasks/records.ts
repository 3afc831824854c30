// What the store keeps of each task. Every process that acts on a task goes through these.
import { isAlive } from '../../security/protection/journal.ts';
import { isClosed } from '../../protocol/tasks.ts';
import { tryLock } from '../../store/file-lock.ts';
import type { TurnLimits } from '../../protocol/chat.ts';
import { type TaskSummary, isActive } from '../../protocol/tasks.ts';
import type { Store } from '../../store/store-types.ts';
import type { ReceiptFile } from '../../protocol/receipts.ts';
import { PaddockError, UsageError } from '../../base/errors.ts';
import type { LaunchFlags } from '../../config/settings.ts';
import type { Json } from '../../base/json.ts';
import type { Environment, Folders } from '../../config/folders.ts';
import type { Author } from '../mentions.ts';
import type { Actor, Permit } from '../../protocol/questions.ts';
import path from 'node:path';

/** Apart, so that those who poll need not decrypt every task that there ever was. */
const [OPEN, CLOSED] = ['tasks', 'closed-tasks'];
/** How long a new worker may take to lock its task. */
const LAUNCH_MS = 60_000;

export interface TaskMessage {
  readonly id: string;
  readonly text: string;
  readonly actor: Actor;
  readonly author: Author;
}

/** A yes from the inbox: for these permits, or else once for the question with this fingerprint. */
export interface TaskApproval {
  readonly by: Actor;
  readonly permits?: readonly Permit[];
  readonly fingerprint?: string;
}

export interface TaskRecord extends Omit<TaskSummary, 'questions' | 'copy'> {
  /** What was copied: the workspace, or the repository around it. */
  readonly root: string;
  readonly project: string;
  readonly flags: LaunchFlags;
  /** It was started by a member of the cockpit. */
  readonly isConfined?: boolean;
  /** The variables that chose its model, which a later reply must not change. */
  readonly variables: Environment;
  readonly limits: TurnLimits;
  readonly dependencies: readonly string[];
  /** Those of them in which other packages are installed now. */
  readonly changedDependencies?: readonly string[];
  /** Not yet handed to its chat. */
  readonly messages: readonly TaskMessage[];
  readonly approvals: readonly TaskApproval[];
  readonly worker?: { readonly pid?: number; readonly launchedAt: number; readonly hasStarted?: boolean };
  readonly isStopping?: boolean;
  /** Of the copy. Absent once that is removed. */
  readonly bytes?: number;
  /** Stands for its changes when its work last ended. */
  readonly endedWith?: string;
  /** Kept for the receipt when the task is closed. */
  readonly result?: TaskResult;
}

export interface TaskResult {
  readonly files: readonly ReceiptFile[];
  readonly isAsEnded: boolean;
}

export class TaskRecords {
  readonly store: Store;
  readonly folders: Folders;

  constructor(store: Store, folders: Folders) {
    this.store = store;
    this.folders = folders;
  }

  /** Oldest first. */
  list({ withClosed = false } = {}): TaskRecord[] {
    const stored = [...(withClosed ? this.store.values.list(CLOSED) : []), ...this.store.values.list(OPEN)];
    return stored
      .map(({ value }) => this.#checked(value as TaskRecord))
      .sort((one, other) => one.createdAt.localeCompare(other.createdAt));
  }

  exactly(id: string): TaskRecord | undefined {
    const task = this.#stored(id);
    return task && this.#checked(task);
  }

  /** `id` may be a unique start of one. */
  find(id: string): TaskRecord | undefined {
    const whole = this.exactly(id);
    if (whole) return whole;
    const [task, other] = id ? this.list({ withClosed: true }).filter((each) => each.id.startsWith(id)) : [];
    if (other) throw new UsageError(`several tasks begin with ${id}`, 'give more of the id');
    return task;
  }

  get(id: string): TaskRecord {
    const task = this.find(id);
    if (task) return task;
    throw new PaddockError('task_not_found', `there is no task ${id}`, { hint: '`paddock task list` shows them' });
  }

  save(task: TaskRecord): TaskRecord {
    const [space, other] = isClosed(task) && task.bytes === undefined ? [CLOSED, OPEN] : [OPEN, CLOSED];
    this.store.batch(() => {
      this.store.values.set(space, task.id, task as unknown as Json);
      this.store.values.delete(other, task.id);
    });
    return task;
  }

  /** Reads, changes and writes in one transaction. */
  change(id: string, edit: (task: TaskRecord) => Partial<TaskRecord>): TaskRecord {
    return this.store.batch(() => {
      const task = this.get(id);
      return this.save({ ...task, ...edit(task) });
    });
  }

  forget(id: string): void {
    this.store.values.delete(CLOSED, id);
  }

  /** Whoever works on a task's copy holds this. The kernel lets go of it at a kill, so no process id is trusted for long. */
  lock(id: string, waitMs: number): (() => void) | undefined {
    return tryLock(this.lockFile(id), 'exclusive', waitMs);
  }

  lockFile(id: string): string {
    return path.join(this.folders.data, 'locks', `task-${id}`);
  }

  #stored(id: string): TaskRecord | undefined {
    return (this.store.values.get(OPEN, id) ?? this.store.values.get(CLOSED, id)) as TaskRecord | undefined;
  }

  #checked(task: TaskRecord): TaskRecord {
    if (!isActive(task) || this.#hasWorker(task)) return task;
    // The worker may have ended in good order since the record was read.
    const now = this.#stored(task.id) ?? task;
    if (!isActive(now) || JSON.stringify(now.worker) !== JSON.stringify(task.worker)) return this.#checked(now);
    return { ...now, state: 'stopped', outcome: 'Its process ended before its work did.' };
  }

  #hasWorker({ id, worker }: TaskRecord): boolean {
    if (worker?.pid && !worker.hasStarted) return Date.now() - worker.launchedAt < LAUNCH_MS && isAlive(worker.pid);
    const release = tryLock(this.lockFile(id), 'shared');
    release?.();
    return release === undefined;
  }
}

export function requireOpen(task: TaskRecord): TaskRecord {
  if (!isClosed(task)) return task;
  throw new PaddockError('task_closed', `task ${task.id} was ${task.state}`, {
    hint:
      task.state === 'accepted'
        ? 'start a new one; if you have undone this one, `paddock redo` brings it back'
        : 'start a new one',
  });
}
