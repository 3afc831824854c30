import { maySee } from './user.ts';
import { isActive } from '../../../protocol/tasks.ts';
import { Tasks } from '../../../runtime/tasks/index.ts';
import type { Actor } from '../../../protocol/questions.ts';
import { Accounts } from './accounts.ts';

/** A task's work ends with its account's right to it. Its copy stays, for an owner to judge. */
export async function stopLostTasks(accounts: Accounts, tasks: Tasks, actor: Actor): Promise<void> {
  const owned = tasks.list().filter((task) => isActive(task) && task.owner !== undefined);
  const lost = owned.filter(
    (task) => !accounts.list().some((account) => account.id === task.owner && maySee(account, task)),
  );
  await Promise.all(lost.map(({ id }) => tasks.stop(id, actor)));
}
