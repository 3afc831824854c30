import { type Scope, originOf } from '../../config/access.ts';
import fs from 'node:fs';
import type { Store } from '../../store/store-types.ts';
import type { Credential } from './credentials.ts';

const SPACE = 'secrets';
const MAX_RECORDS = 2000;

/** What was true of a value when it was first seen. Nothing changes it later, so no edit can move a binding. */
export interface Sighting extends Pick<Credential, 'hosts' | 'comesWith' | 'neighbours'> {
  /** A keyed hash. With the next two, it finds the value again under any name. */
  readonly id: string;
  readonly opening: string;
  readonly length: number;
  readonly kind: string;
  readonly names: readonly string[];
  /** The agent made it up, so there is nothing to keep from it. */
  readonly isOwn: boolean;
}

interface Stored {
  readonly sightings: readonly Sighting[];
  /** Files that held a secret, whatever they are called and wherever they lie. */
  readonly files: readonly string[];
}

/** One workspace's record of its secrets. It holds no value. */
export class Ledger {
  readonly #store: Store;
  readonly #workspace: string;

  readonly #originals: string | undefined;

  constructor(store: Store, scope: Scope) {
    this.#store = store;
    this.#workspace = originOf(scope);
    this.#originals = scope.task?.originals;
  }

  read(): Stored {
    const { sightings, files } = asStored(this.#store.values.get(SPACE, this.#workspace));
    const readAt = this.#originals ?? this.#workspace;
    return { sightings, files: files.map((file) => readAt + file.slice(this.#workspace.length)) };
  }

  idOf(value: string, purpose = 'secret'): string {
    return this.#store.sealer.fingerprint(`${purpose} ${value}`);
  }

  add(sightings: readonly Sighting[], files: readonly string[]): void {
    const known = this.read();
    if (sightings.length === 0 && (this.#originals || files.every((file) => known.files.includes(file)))) return;
    this.#store.values.update(SPACE, this.#workspace, (current) => {
      const stored = asStored(current);
      const fresh = sightings.filter(({ id }) => !stored.sightings.some((other) => other.id === id));
      // An old record is never pushed out: a value that has none is covered, and bound to nothing.
      const all = [...stored.sightings, ...fresh].slice(0, MAX_RECORDS).map((sighting) => ({ ...sighting }));
      // A task knows the user's files by other paths.
      if (this.#originals) return { sightings: all, files: stored.files };
      return { sightings: all, files: [...new Set([...stored.files, ...files])].filter((file) => fs.existsSync(file)) };
    });
  }

  /** The recorded values that occur in a text. */
  findIn(text: string): { readonly raw: string; readonly sighting: Sighting }[] {
    return this.read().sightings.flatMap((sighting) => {
      for (let at = text.indexOf(sighting.opening); at !== -1; at = text.indexOf(sighting.opening, at + 1)) {
        const raw = text.slice(at, at + sighting.length);
        if (this.idOf(raw) === sighting.id) return { raw, sighting };
      }
      return [];
    });
  }
}

function asStored(stored: unknown): Stored {
  return (stored ?? { sightings: [], files: [] }) as Stored;
}
