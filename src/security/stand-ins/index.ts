// Decides which value a command gets for each secret, and which host gets the real one.
import { readSecretText, replaceAll } from './secret-text.ts';
import { isWithin, realPathSoFar } from '../../base/paths.ts';
import { formatDestination, grantCovers, parseHostGrant } from '../network/hosts.ts';
import type { Swap } from '../network/network-types.ts';
import { type SecretGrant, parseSecretGrant } from '../../config/access.ts';
import type { Environment } from '../../config/folders.ts';
import type { Destination } from '../network/network-types.ts';
import { Catalogue, type CatalogueOptions, type Secret } from './catalogue.ts';
import type { Allowance } from '../sandbox/sandbox-types.ts';

/** What became of some secrets, by name. */
export interface SecretUse {
  readonly use: 'stand-in' | 'real' | 'sent';
  readonly names: readonly string[];
  readonly host?: string;
}

export interface StandInOptions extends CatalogueOptions {
  readonly environment: Environment;
  /** `NAME` and `NAME=HOST`, beyond the settings' own. */
  readonly granted?: () => readonly string[];

  /** Hears of each use, once a turn. */
  readonly onUse?: (use: SecretUse) => void;
  readonly onSecret?: (secret: Secret) => void;
}

/** A secret file as one command must see it. */
export interface Cover {
  readonly file: string;
  readonly content: Buffer;
  /** Of the secrets in it. */
  readonly names: readonly string[];
}

export class StandIns {
  readonly catalogue: Catalogue;
  readonly #options: StandInOptions;
  readonly #told = new Set<string>();
  readonly #announced = new Set<string>();
  #files: readonly string[] = [];

  constructor(options: StandInOptions) {
    const { scope } = options;
    this.#options = options;
    this.catalogue = new Catalogue({
      ...options,
      scope: { ...scope, workspace: scope.task?.originals ?? scope.workspace },
    });
  }

  /** Those of the files, and the variables that are bound to a host. */
  get secrets(): Secret[] {
    const { environment } = this.#options;
    const bound = new Set(this.#grants.flatMap(({ name, host }) => (host ? name : [])));
    const variables = [...bound].flatMap((name) =>
      environment[name] ? this.catalogue.ofVariable(name, environment[name]) : [],
    );
    return [...this.catalogue.secrets, ...variables];
  }

  /** Whether the proxy may have to open a connection. */
  get hasBindings(): boolean {
    return (
      this.#grants.some(({ host }) => host) ||
      this.catalogue.secrets.some(({ hosts, neighbours }) => hosts.length + neighbours.length > 0)
    );
  }

  get #grants(): SecretGrant[] {
    return [...this.#options.scope.grants.secrets, ...(this.#options.granted?.() ?? [])].map(parseSecretGrant);
  }

  update(secretFiles: readonly string[], mayOpenStore = true): void {
    const { scope } = this.#options;
    // A task's copy holds stand-ins, and the real values are in the user's folder.
    const origin = scope.task?.originals;
    const inOrigin = (file: string): string => (origin ? origin + file.slice(scope.workspace.length) : file);
    this.catalogue.update(secretFiles.map(inOrigin), mayOpenStore);
    const own = origin ? [] : this.catalogue.files;
    this.#files = [...new Set([...secretFiles.map(realPathSoFar), ...own])].filter((file) =>
      isWithin(scope.workspace, file),
    );
    for (const secret of this.secrets) {
      if (!this.#announced.has(secret.standIn)) this.#options.onSecret?.(secret);
      this.#announced.add(secret.standIn);
    }
  }

  /** Each turn's record tells of its own uses. */
  beginTurn(): void {
    this.#told.clear();
  }

  /** The files that a command with this allowance must not see as they are. */
  covers(allowance: Allowance = {}): Cover[] {
    const { secrets } = this.catalogue;
    if (secrets.length === 0) return [];
    const real = secrets.filter((secret) => this.#isReal(secret, allowance));
    const hidden = secrets.filter((secret) => !real.includes(secret));
    this.#tell('real', real);
    this.#tell('stand-in', hidden);
    const pairs = [
      ...hidden.map(({ raw, standIn }) => [raw, standIn] as const),
      ...(this.#options.scope.task ? real.map(({ raw, standIn }) => [standIn, raw] as const) : []),
    ];
    return this.#files.flatMap((file) => {
      const { text = '', encode } = readSecretText(file) ?? {};
      const shown = replaceAll(text, pairs);
      const names = namesOf(secrets.filter(({ raw, standIn }) => text.includes(raw) || text.includes(standIn)));
      return encode && shown !== text ? { file, content: encode(shown), names } : [];
    });
  }

  /** The variables that grants name. Only where a proxy stands between is a stand-in of any use. */
  variables(allowance: Allowance = {}, hasProxy = true): Record<string, string> {
    const { environment } = this.#options;
    const asked = [...this.#options.scope.grants.secrets, ...(allowance.secrets ?? [])].map(parseSecretGrant);
    const entries = asked
      .toSorted((one, other) => Number(!one.host) - Number(!other.host))
      .flatMap(({ name, host }) => {
        const value = environment[name];
        if (!value || (host && !hasProxy)) return [];
        const secret = this.catalogue.ofVariable(name, value);
        this.#options.onSecret?.(secret);
        this.#tell(host ? 'stand-in' : 'real', [secret]);
        return [[name, host ? secret.standIn : value] as const];
      });
    return Object.fromEntries(entries);
  }

  swapsFor(destination: Destination): Swap[] {
    const grants = this.#grants;
    const hostsOf = ({ names, hosts }: Secret): string[] => [
      ...hosts,
      ...grants.flatMap(({ name, host }) => (host && names.includes(name) ? host : [])),
    ];
    return this.secrets
      .filter((secret) => hostsOf(secret).some((host) => grantCovers(host, destination)))
      .map((secret) => ({
        standIn: secret.standIn,
        value: secret.value,
        onUse: () => this.#tell('sent', [secret], formatDestination(destination)),
      }));
  }

  /** What a yes to this host does to secrets anyway, and the grants that would make it useful. */
  offerFor(host: string): { readonly bound: string[]; readonly offered: string[] } {
    const { host: name, port = 443 } = parseHostGrant(host);
    const covers = (grant: string): boolean => grantCovers(grant, { host: name, port });
    const { secrets } = this.catalogue;
    const bound = secrets.filter(({ hosts, comesWith }) => [...hosts, ...comesWith].some(covers));
    const near = secrets.filter((secret) => !bound.includes(secret) && secret.neighbours.some(covers));
    const offered = near.flatMap(({ names, kind }) =>
      names.slice(0, 1).map((own) => (kind === 'password' ? own : `${own}=${host}`)),
    );
    return { bound: namesOf(bound), offered };
  }

  #isReal({ names, comesWith }: Secret, { secrets = [], hosts = [] }: Allowance): boolean {
    const { grants } = this.#options.scope;
    const isGranted = (authority: string): boolean => {
      const { host, port = 0 } = parseHostGrant(authority);
      return [...grants.hosts, ...hosts].some((grant) => grantCovers(grant, { host, port }));
    };
    return [...grants.secrets, ...secrets].some((grant) => names.includes(grant)) || comesWith.some(isGranted);
  }

  #tell(use: SecretUse['use'], secrets: readonly Secret[], host?: string): void {
    const names = namesOf(secrets).filter((name) => !this.#told.has(`${use} ${name} ${host}`));
    for (const name of names) this.#told.add(`${use} ${name} ${host}`);
    if (names.length > 0) this.#options.onUse?.({ use, names, host });
  }
}

export function namesOf(secrets: readonly Secret[]): string[] {
  return [...new Set(secrets.flatMap(({ names }) => names))];
}
