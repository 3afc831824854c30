import { withSlashes } from '../../../base/paths.ts';
import { replaceAll, secretTextOf } from '../../../security/stand-ins/secret-text.ts';
import { protectionOf } from '../../../security/sandbox/confine.ts';
import { originOf } from '../../../config/access.ts';
import { fromText } from '../../../undo/names.ts';
import type { Store } from '../../../store/store-types.ts';
import { StandIns } from '../../../security/stand-ins/index.ts';
import type { Settings } from '../../../config/settings.ts';
import type { Secret } from '../../../security/stand-ins/catalogue.ts';
import path from 'node:path';

/** Turns the user's secret files into the task's, and back. Paths are relative to the task's root. */
export class TaskSecrets {
  /** Absolute paths that are kept from the agent. */
  readonly hidden: readonly string[];
  readonly #all: readonly Secret[];
  readonly #byFile = new Map<string, Secret[]>();

  constructor({ scope, environment, secrets: { exempt } }: Settings, store: Store, root: string) {
    // A task's worker may see the user's files at another path.
    const users = { ...scope, workspace: scope.task?.originals ?? scope.workspace };
    const { ignored, secretFiles } = protectionOf(scope).sensitivePaths();
    const standIns = new StandIns({ scope, environment, exempt, store: () => store });
    standIns.update(secretFiles);
    this.hidden = ignored;
    this.#all = standIns.catalogue.secrets;
    const inRoot = path.relative(root, originOf(scope));
    for (const secret of this.#all) {
      const name = fromText(withSlashes(path.join(inRoot, path.relative(users.workspace, secret.file ?? ''))));
      this.#byFile.set(name, [...(this.#byFile.get(name) ?? []), secret]);
    }
  }

  get standIns(): string[] {
    return this.#all.map(({ standIn }) => standIn);
  }

  get files(): string[] {
    return [...this.#byFile.keys()];
  }

  has(file: string): boolean {
    return this.#byFile.has(file);
  }

  disguise(file: string, content: Buffer): Buffer {
    return this.has(file)
      ? replaced(
          content,
          this.#all.map(({ raw, standIn }) => [raw, standIn]),
        )
      : content;
  }

  /** A value goes back only into a file that holds it now. */
  reveal(file: string, content: Buffer): Buffer {
    const secrets = this.#byFile.get(file);
    return secrets
      ? replaced(
          content,
          secrets.map(({ raw, standIn }) => [standIn, raw]),
        )
      : content;
  }
}

function replaced(content: Buffer, pairs: readonly (readonly [string, string])[]): Buffer {
  const { text, encode } = secretTextOf(content);
  return encode(replaceAll(text, pairs));
}

export function holdsAny(content: Buffer, values: readonly string[]): boolean {
  return values.some((value) => content.includes(value, 0, 'latin1') || content.includes(value, 0, 'utf16le'));
}
