import { stopLostTasks } from '../access/lost-tasks.ts';
import { sha256 } from '../../../base/hash.ts';
import { requireVersion } from './review.ts';
import { hashPassword } from '../access/passwords.ts';
import { type User, actorOf } from '../access/user.ts';
import type { OutputOf } from './contract.ts';
import type { Handlers } from './handler-types.ts';
import { Cockpit } from '../cockpit.ts';
import type { Account } from '../access/accounts.ts';

function shown({ id, name, role, workspaces }: Account): OutputOf<'POST /accounts'> {
  return { name, role, workspaces, version: sha256(JSON.stringify([id, role, workspaces])) };
}

function foldersOf(cockpit: Cockpit, user: User, names: readonly string[]): string[] {
  return [...new Set(names.map((name) => cockpit.enter(user, name).workspace))];
}

export const accountHandlers = {
  'GET /accounts': ({ cockpit }) => cockpit.signIns.accounts.list().map(shown),

  async 'POST /accounts'({ cockpit, user, input: { name, role, workspaces, password } }) {
    const details = {
      role,
      workspaces: foldersOf(cockpit, user, workspaces),
      passwordHash: await hashPassword(password),
    };
    return shown(cockpit.signIns.accounts.add(name, details, actorOf(user)));
  },

  async 'PUT /accounts/{id}'({ cockpit, user, id, input: { role, workspaces, password, version } }) {
    const { accounts } = cockpit.signIns;
    const changes = {
      ...(role && { role }),
      ...(workspaces && { workspaces: foldersOf(cockpit, user, workspaces) }),
      ...(password !== undefined && { passwordHash: await hashPassword(password) }),
    };
    const changed = accounts.change(
      id,
      (account) => {
        requireVersion(version, shown(account).version, 'the account');
        return changes;
      },
      actorOf(user),
    );
    await Promise.all([stopLostTasks(accounts, cockpit.tasks, actorOf(user)), cockpit.refresh()]);
    return shown(changed);
  },

  async 'DELETE /accounts/{id}'({ cockpit, user, id }) {
    const { accounts } = cockpit.signIns;
    accounts.remove(id, actorOf(user));
    await Promise.all([stopLostTasks(accounts, cockpit.tasks, actorOf(user)), cockpit.refresh()]);
    return {};
  },
} satisfies Partial<Handlers>;
