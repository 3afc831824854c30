import { randomBytes } from 'node:crypto';
import { PaddockError, UsageError } from '../../../base/errors.ts';
import type { Actor } from '../../../protocol/questions.ts';
import type { Store } from '../../../store/store-types.ts';

const SPACE = 'web-accounts';
const VERSION = 1;
const NAME = /^[a-z0-9][a-z0-9._-]{0,31}$/;

export const ROLES = ['owner', 'member'] as const;
export type Role = (typeof ROLES)[number];

export type Account = {
  readonly version: number;
  /** Marks its chats. A new account with an old name has a new id, and so none of the old chats. */
  readonly id: string;
  readonly name: string;
  readonly role: Role;
  /** Where a member may work. Absolute, with links resolved. */
  readonly workspaces: readonly string[];
  readonly passwordHash: string;
};

export type AccountDetails = Pick<Account, 'role' | 'workspaces' | 'passwordHash'>;

/** The cockpit's accounts. Nothing is cached, so a running cockpit obeys a change at its next request. */
export class Accounts {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  list(): Account[] {
    return this.#store.values.list(SPACE).map(({ value }) => value as Account);
  }

  find(name: string): Account | undefined {
    return this.#store.values.get(SPACE, name) as Account | undefined;
  }

  require(name: string): Account {
    const account = this.find(name);
    if (account) return account;
    throw new PaddockError('not_found', `there is no account ${name}`, { hint: '`paddock users` lists them' });
  }

  requireFree(name: string): void {
    if (!NAME.test(name)) {
      throw new UsageError(
        'that is no account name',
        'use up to 32 small letters, digits, dots, dashes and underscores',
      );
    }
    if (this.find(name)) {
      throw new PaddockError('exists', `the account ${name} exists`, { hint: 'choose another name' });
    }
  }

  add(name: string, details: AccountDetails, actor: Actor): Account {
    return this.#store.batch(() => {
      this.requireFree(name);
      const id = `${name}:${randomBytes(6).toString('hex')}`;
      return this.#save({ version: VERSION, id, name, ...details }, `added the ${details.role} ${name}`, actor);
    });
  }

  change(name: string, change: (account: Account) => Partial<AccountDetails>, actor: Actor): Account {
    return this.#store.batch(() => {
      const account = this.require(name);
      const changed = change(account);
      const what = Object.keys(changed).join(' and ').replace('passwordHash', 'password');
      return this.#save({ ...account, ...changed }, `changed the ${what} of ${name}`, actor);
    });
  }

  remove(name: string, actor: Actor): Account {
    return this.#store.batch(() => {
      const account = this.require(name);
      this.#store.values.delete(SPACE, name);
      this.#store.timeline.append(actor, { kind: 'note', text: `removed the account ${name}` });
      return account;
    });
  }

  #save(account: Account, text: string, actor: Actor): Account {
    this.#store.values.set(SPACE, account.name, account);
    this.#store.timeline.append(actor, { kind: 'note', text });
    return account;
  }
}
