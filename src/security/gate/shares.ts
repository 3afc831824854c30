import type { Grants } from '../../config/access.ts';

/** Folders that a chat may read because the user's skills lie there. */
export class Shares {
  #folders: readonly string[] = [];
  /** The guards tell a change of grants by identity. */
  #widened = new WeakMap<Grants, Grants>();

  set(folders: readonly string[]): void {
    if (folders.join('\0') === this.#folders.join('\0')) return;
    this.#folders = folders;
    this.#widened = new WeakMap();
  }

  widen(grants: Grants): Grants {
    if (this.#folders.length === 0) return grants;
    const widened = this.#widened.get(grants) ?? { ...grants, read: [...grants.read, ...this.#folders] };
    this.#widened.set(grants, widened);
    return widened;
  }
}
