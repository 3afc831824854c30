import type { Store } from '../../store/store-types.ts';
import type { ServerSpec } from './server-spec.ts';

const SPACE = 'mcp-servers';

type Remembered = {
  readonly version: 1;
  /** Hosts that the user granted with "always". */
  readonly hosts: readonly string[];
  /** For each tool, the hash of the definition that was first seen or last approved. */
  readonly tools: Readonly<Record<string, string>>;
};

const NOTHING: Remembered = { version: 1, hosts: [], tools: {} };

/** What the store keeps about one server. */
export class ServerMemory {
  readonly #store: Store;
  readonly #key: string;

  constructor(store: Store, { key }: ServerSpec) {
    this.#store = store;
    this.#key = key;
  }

  get hosts(): readonly string[] {
    return this.#read().hosts;
  }

  get toolHashes(): ReadonlyMap<string, string> {
    return new Map(Object.entries(this.#read().tools));
  }

  addHosts(added: readonly string[]): void {
    this.#change(({ hosts }) => ({ hosts: [...new Set([...hosts, ...added])] }));
  }

  setToolHashes(hashes: readonly (readonly [string, string])[]): void {
    if (hashes.length > 0) this.#change(({ tools }) => ({ tools: { ...tools, ...Object.fromEntries(hashes) } }));
  }

  forget(): void {
    this.#store.values.delete(SPACE, this.#key);
  }

  #read(): Remembered {
    return asRemembered(this.#store.values.get(SPACE, this.#key));
  }

  #change(edit: (current: Remembered) => Partial<Remembered>): void {
    this.#store.values.update(SPACE, this.#key, (stored) => ({
      ...asRemembered(stored),
      ...edit(asRemembered(stored)),
    }));
  }
}

function asRemembered(stored: unknown): Remembered {
  return (stored ?? NOTHING) as Remembered;
}
