import { withStore } from '../../../runtime/store.ts';
import { Tasks } from '../../../runtime/tasks/index.ts';

/** Opens this user's tasks for the length of one command. */
export function withTasks<T>(use: (tasks: Tasks) => T | Promise<T>): Promise<T> {
  return withStore((store) => use(new Tasks(store)));
}
