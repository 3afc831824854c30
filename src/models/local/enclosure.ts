import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { PaddockError } from '../../base/errors.ts';
import { NO_GRANTS } from '../../config/access.ts';
import type { Environment, Folders } from '../../config/folders.ts';
import type { Tier } from '../../protocol/choices.ts';
import { confine } from '../../security/sandbox/confine.ts';
import type { ConfinedProcess, Sandbox } from '../../security/sandbox/sandbox-types.ts';
import { type EngineAddress, chooseAddress } from './address.ts';
import { PrivateFolder } from './private-folder.ts';

export interface EnclosureOptions {
  /** The real path of the program. */
  readonly program: string;
  /** All that it may read of the user's files. */
  readonly files: readonly string[];
  readonly folders: Folders;
  readonly environment: Environment;
  readonly tier: Tier | undefined;
}

/** On Windows a link takes a privilege that users lack. */
const CAN_LINK = process.platform !== 'win32';

/**
 * A sandbox for the engine alone, which parses files from strangers and sees all of the chat. It gets the model, the
 * GPU and one private folder: no workspace, no home and no network.
 */
export class Enclosure {
  /** Holds the socket, and a link to each file under its own name. */
  readonly #folder: PrivateFolder;
  readonly address: EngineAddress;
  readonly #sandbox: Sandbox;
  readonly #options: EnclosureOptions;

  private constructor(folder: PrivateFolder, address: EngineAddress, sandbox: Sandbox, options: EnclosureOptions) {
    this.#folder = folder;
    this.address = address;
    this.#sandbox = sandbox;
    this.#options = options;
  }

  static async open(options: EnclosureOptions): Promise<Enclosure> {
    const folder = new PrivateFolder();
    try {
      const enclosure = new Enclosure(
        folder,
        await chooseAddress(folder.path),
        await sandboxAround(folder.path, options),
        options,
      );
      for (const file of CAN_LINK ? options.files : []) fs.symlinkSync(fs.realpathSync(file), enclosure.pathOf(file));
      return enclosure;
    } catch (error) {
      folder.remove();
      throw error;
    }
  }

  /** The name under which the engine finds one of its files. */
  pathOf(file: string): string {
    return CAN_LINK ? path.join(this.#folder.path, path.basename(file)) : file;
  }

  async spawn(args: readonly string[], env: Readonly<Record<string, string>>): Promise<ConfinedProcess> {
    const { program, files } = this.#options;
    const { tier, shortfall } = this.#sandbox;
    if (tier === 'unavailable') {
      const message = `the engine cannot be confined here, so it was not started: ${shortfall?.cause}`;
      throw new PaddockError('sandbox_unavailable', message, { hint: shortfall?.remedy });
    }
    const allowance = { read: [program], ownFiles: files.map((file) => fs.realpathSync(file)), gpu: true };
    return this.#sandbox.spawn({ argv: [program, ...args], env, allowance, output: 'merged', workspaceAccess: 'none' });
  }

  async close(): Promise<void> {
    await this.#sandbox.close();
    this.#folder.remove();
  }
}

async function sandboxAround(
  folder: string,
  { program, folders, environment, tier }: EnclosureOptions,
): Promise<Sandbox> {
  const { sandbox } = await confine({
    scope: { workspace: folder, folders, grants: { ...NO_GRANTS, write: [folder] } },
    tier,
    // The sandbox shows the folders on the PATH, with the libraries beside them.
    environment: { PATH: [path.dirname(program), environment.PATH ?? ''].join(path.delimiter) },
    limits: { memoryMb: Math.floor(os.totalmem() / 2 ** 20) },
  });
  return sandbox;
}
