import { randomBytes } from 'node:crypto';
import { PaddockError } from '../../../base/errors.ts';
import { sha256 } from '../../../base/hash.ts';
import { localActor } from '../../../runtime/history.ts';
import type { Store } from '../../../store/store-types.ts';
import { type Account, Accounts } from './accounts.ts';
import { isPassword } from './passwords.ts';
import { throttle } from './throttle.ts';
import type { User } from './user.ts';

const SPACE = 'web-sign-ins';
const VERSION = 1;
const MINUTE = 60_000;
export const SIGN_IN_MS = 14 * 24 * 60 * MINUTE;
const LINK_MS = 30 * MINUTE;

/** Stored under the hash of its cookie. */
type SignIn = {
  readonly version: number;
  readonly csrfHash: string;
  readonly expiresAt: number;
  /** Absent for a sign-in by link. */
  readonly account?: string;
  /** The hash of what it was made with: a password's hash, or a launch's token. It ends when that changes. */
  readonly basis: string;
};

export interface BrowserSecrets {
  readonly cookie: string;
  readonly csrf: string;
}

const newSecret = (): string => randomBytes(32).toString('base64url');

/** Who is who. Secrets are compared by their hashes, so the time taken tells nothing about them. */
export class SignIns {
  /** This launch's bearer token. It is never stored. */
  readonly token = newSecret();
  readonly accounts: Accounts;
  readonly #store: Store;
  readonly #launcher: User = { name: localActor().name, role: 'owner', workspaces: [] };
  /** Expiry by hash. */
  readonly #links = new Map<string, number>();
  readonly #allAttempts = throttle('attempts to sign in', 30, MINUTE);
  readonly #attemptsByName = throttle('attempts for this name', 5, 5 * MINUTE);

  constructor(store: Store) {
    this.#store = store;
    this.accounts = new Accounts(store);
  }

  newLinkCode(): string {
    const code = newSecret();
    this.#links.set(sha256(code), Date.now() + LINK_MS);
    return code;
  }

  async withLink(code: string): Promise<BrowserSecrets> {
    const expiresAt = this.#links.get(sha256(code)) ?? 0;
    this.#links.delete(sha256(code));
    if (expiresAt > Date.now()) return this.#admit('link', this.#launcher.name, { basis: sha256(this.token) });
    // After the check, so that nobody's guesses can lock out the holder of a good link.
    await this.#allAttempts.require();
    this.#record('someone', 'link', false);
    throw new PaddockError('unauthorized', 'this link was used already, or has expired', {
      hint: 'press Enter where `paddock web` runs to get another',
    });
  }

  async withPassword(name: string, password: string): Promise<BrowserSecrets> {
    // Counted before the slow hash, so that attempts side by side gain nothing.
    await this.#allAttempts.require();
    await this.#attemptsByName.require(name);
    const account = this.accounts.find(name);
    if (!(await isPassword(password, account?.passwordHash)) || !account) {
      // An unknown name may be a password in the wrong field.
      this.#record(account?.name ?? 'someone', 'password', false);
      throw new PaddockError('unauthorized', 'the name or the password is wrong');
    }
    await this.#attemptsByName.forget(name);
    return this.#admit('password', name, { account: name, basis: sha256(account.passwordHash) });
  }

  userOfToken(token: string): User | undefined {
    return sha256(token) === sha256(this.token) ? this.#launcher : undefined;
  }

  /** Any program on another loopback port is sent the cookie too, so that alone proves nothing. */
  userOfBrowser({ cookie, csrf }: BrowserSecrets): User | undefined {
    const signIn = this.#store.values.get(SPACE, sha256(cookie)) as SignIn | undefined;
    if (signIn?.csrfHash !== sha256(csrf) || signIn.expiresAt <= Date.now()) return undefined;
    if (signIn.account === undefined) return signIn.basis === sha256(this.token) ? this.#launcher : undefined;
    const account = this.accounts.find(signIn.account);
    return account && signIn.basis === sha256(account.passwordHash) ? userOf(account) : undefined;
  }

  /** The user as they are now, signed in or not. Nothing, once their account is gone. */
  current(user: User): User | undefined {
    if (user.id === undefined) return user;
    const account = this.accounts.find(user.name);
    return account?.id === user.id ? userOf(account) : undefined;
  }

  signOut(cookie: string): void {
    this.#store.values.delete(SPACE, sha256(cookie));
  }

  #admit(method: string, name: string, origin: Pick<SignIn, 'account' | 'basis'>): BrowserSecrets {
    const { values } = this.#store;
    const secrets = { cookie: newSecret(), csrf: newSecret() };
    const signIn = { version: VERSION, csrfHash: sha256(secrets.csrf), expiresAt: Date.now() + SIGN_IN_MS, ...origin };
    this.#store.batch(() => {
      const expired = values.list(SPACE).filter(({ value }) => (value as SignIn).expiresAt <= Date.now());
      for (const { key } of expired) values.delete(SPACE, key);
      values.set(SPACE, sha256(secrets.cookie), signIn);
      this.#record(name, method, true);
    });
    return secrets;
  }

  #record(name: string, method: string, ok: boolean): void {
    this.#store.timeline.append({ via: 'web', name }, { kind: 'sign_in', ok, method });
  }
}

function userOf({ id, name, role, workspaces }: Account): User {
  return { id, name, role, workspaces };
}
