import { statOf } from '../../protection/reading.ts';
import { sha256 } from '../../../base/hash.ts';
import path from 'node:path';
import fs from 'node:fs';
import { OWN_FOLDER, rule } from './layout.ts';
import type { Cover } from '../../stand-ins/index.ts';

/** Keeps what is mounted over secret files, where commands cannot reach it. */
export class CoverFiles {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** A cover is also shown under a name of its own, from which the guardian renews it when the user saves the file. */
  rulesFor(covers: readonly Cover[]): string[] {
    return covers.flatMap(({ file, content }) => {
      const name = sha256(Buffer.concat([Buffer.from(`${file}\0`), content]));
      const source = path.join(this.#folder, name);
      if (!fs.existsSync(source)) {
        fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
        fs.writeFileSync(source, content, { mode: statOf(file)?.mode });
      }
      return [...rule('read', `${OWN_FOLDER}/${name}`, source), ...rule('hide', file, `${OWN_FOLDER}/${name}`)];
    });
  }
}
