import { uptimeMs } from '../../base/clock.ts';
import { surroundingsOf } from './git-layout.ts';
import type { Writes } from '../sandbox/sandbox-types.ts';
import path from 'node:path';
import { Refusal } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import type { Scope } from '../../config/access.ts';
import { IgnoreRules } from './ignore-rules.ts';
import { type Inventory, LIMITS, InventoryReader } from './inventory.ts';
import { GIT_CONTROLS, foldPath, protectedDepth } from './names.ts';
import type { Intervention, SensitivePaths, Protection } from './protection-types.ts';
import { sensitivePathsOf } from './sensitive-paths.ts';
import { Versions } from './versions.ts';
import { Watches } from './watches.ts';

/** How old the inventory may be that tells file tools which paths git's settings and links make protected. */
const CLASSIFIER_AGE_MS = 1000;

export interface ProtectionOptions {
  /** The folder that receives what is moved away. No tool may be able to reach it. */
  readonly quarantine: string;
  readonly limits?: typeof LIMITS;
  /** Shares every look at the folders, whoever asked for it. */
  readonly onSensitivePaths?: (sensitivePaths: SensitivePaths) => void;
}

export function createProtection(scope: Scope, options: ProtectionOptions): Protection {
  return new WorkspaceProtection(scope, options);
}

class WorkspaceProtection implements Protection {
  readonly #scope: Scope;
  readonly #rules: IgnoreRules;
  readonly #reader: InventoryReader;
  readonly #watches: Watches;
  readonly #onSensitivePaths: ProtectionOptions['onSensitivePaths'];
  #latest: { inventory: Inventory; takenAt: number; isOfThisRun: boolean } | undefined;
  #recovered: Intervention[] | undefined;

  constructor(scope: Scope, { quarantine, limits = LIMITS, onSensitivePaths }: ProtectionOptions) {
    const { workspace } = scope;
    this.#scope = scope;
    this.#onSensitivePaths = onSensitivePaths;
    const top = surroundingsOf(scope);
    const outer = top === undefined ? undefined : new IgnoreRules(top);
    this.#rules = outer && !outer.isIgnored(workspace, true) ? outer : new IgnoreRules(workspace);
    this.#reader = new InventoryReader(scope, this.#rules, limits);
    this.#watches = new Watches(scope, { workspace, quarantine, reader: this.#reader, versions: new Versions() });
  }

  isIgnored(target: string, isFolder: boolean): boolean {
    return this.#rules.isIgnored(target, isFolder);
  }

  isProtected(target: string): boolean {
    const { workspace, grants } = this.#scope;
    if (target === workspace) return false;
    const root = [workspace, ...grants.write].find((folder) => isWithin(folder, target));
    const parts = (root === workspace ? path.relative(workspace, target) : target).split(path.sep);
    // With a HEAD, any folder can be made into a repository, whose `config` git then obeys.
    if (protectedDepth(parts) !== -1 || parts.at(-1) === 'HEAD') return true;

    const isRecent = this.#latest && uptimeMs() - this.#latest.takenAt < CLASSIFIER_AGE_MS;
    const { problem, references, entries, gitFolder } = (isRecent && this.#latest?.inventory) || this.#take();
    if (problem !== undefined) return true;
    const folded = foldPath(target);
    const controls = gitFolder.flatMap((folder) => [...GIT_CONTROLS].map((name) => path.join(folder, name)));
    if (
      [...references.obeyed, ...controls]
        .map(foldPath)
        .some((place) => isWithin(place, folded) || isWithin(folded, place))
    ) {
      return true;
    }
    return [...entries.keys()].some((entry) => isWithin(target, entry));
  }

  sensitivePaths(): SensitivePaths {
    const inventory = complete(this.#take());
    const sensitivePaths = sensitivePathsOf(inventory, this.#watches.disposableIn(inventory), this.#scope);
    this.#onSensitivePaths?.(sensitivePaths);
    return sensitivePaths;
  }

  watchCommand(
    approved: readonly string[],
    held: readonly string[] = [],
    writes?: Writes,
  ): () => Promise<Intervention[]> {
    const inventory = complete(this.#latest?.isOfThisRun ? this.#latest.inventory : this.#take());
    const finish = this.#watches.start(inventory, approved, held, writes);
    return async () => {
      this.#latest = undefined;
      return [...this.recover(), ...finish()];
    };
  }

  accept(changed: string): void {
    this.#latest = undefined;
    this.#watches.accept(changed);
  }

  recover(): Intervention[] {
    this.#recovered ??= this.#watches.recover();
    return this.#recovered.splice(0);
  }

  #take(): Inventory {
    this.#recovered ??= this.#watches.recover();
    const latest = { inventory: this.#reader.take(), takenAt: uptimeMs(), isOfThisRun: true };
    queueMicrotask(() => (latest.isOfThisRun = false));
    this.#latest = latest;
    return latest.inventory;
  }
}

function complete(inventory: Inventory): Inventory {
  if (inventory.problem === undefined) return inventory;
  throw new Refusal('too_large', `Protected and ignored files cannot all be found. ${inventory.problem}`, {
    hint: 'Work in a smaller folder, or list large folders in .paddockignore, which must be UTF-8 text.',
  });
}
