// Finds a workspace's secrets, and gives each its stand-in.
import { unescaped } from '../secrets/learner.ts';
import { statOf } from '../protection/reading.ts';
import { repositoryAround } from '../protection/git-layout.ts';
import { readSecretText } from './secret-text.ts';
import { readRefs, withPlainGit } from '../protection/plain-git.ts';
import path from 'node:path';
import { keyStandIn, standInFor } from './shape.ts';
import { isWithin, realPathSoFar, withSlashes } from '../../base/paths.ts';
import { isSecretFile } from '../secrets/secret-files.ts';
import { findPrivateKeys } from '../secrets/private-keys.ts';
import type { Writes } from '../sandbox/sandbox-types.ts';
import type { Store } from '../../store/store-types.ts';
import type { Scope } from '../../config/access.ts';
import { Ledger, type Sighting } from './ledger.ts';
import { type Credential, credentialsIn } from './credentials.ts';

export interface Secret extends Pick<Sighting, 'names' | 'kind' | 'hosts' | 'comesWith' | 'neighbours'> {
  /** As it is written. */
  readonly raw: string;
  /** As a program has it once it has parsed the file. */
  readonly value: string;
  readonly standIn: string;
  /** Absent for a variable of the environment. */
  readonly file?: string;
}

export interface CatalogueOptions {
  readonly scope: Scope;
  /** Called only once there is a secret file. */
  readonly store: () => Store;
  readonly exempt?: readonly string[];
}

const MAX_AUTHORED = 20;

export class Catalogue {
  readonly #options: CatalogueOptions;
  readonly #files = new Map<string, { readonly version: string; readonly secrets: readonly Secret[] }>();
  readonly #authored: string[] = [];
  /** When a command last let go of a secret file that it wrote. */
  readonly #writtenUntil = new Map<string, number>();
  #opened: Ledger | undefined;
  #remembered: readonly string[] | undefined;

  constructor(options: CatalogueOptions) {
    this.#options = options;
  }

  get files(): string[] {
    return [...this.#files.keys()];
  }

  get secrets(): Secret[] {
    return [...this.#files.values()].flatMap(({ secrets }) => secrets);
  }

  get #ledger(): Ledger {
    return (this.#opened ??= new Ledger(this.#options.store(), this.#options.scope));
  }

  /** Cheap for files that have not changed. Without `mayOpenStore`, a workspace with no secret file leaves it closed. */
  update(secretFiles: readonly string[], mayOpenStore = true): void {
    const { workspace } = this.#options.scope;
    if (secretFiles.length > 0 || mayOpenStore) this.#remembered ??= this.#ledger.read().files;
    const present = new Set([...secretFiles, ...(this.#remembered ?? []), ...this.files].map(realPathSoFar));
    const changed = [...present].flatMap((file) => {
      const stats = isWithin(workspace, file) ? statOf(file) : undefined;
      if (!stats?.isFile()) {
        present.delete(file);
        return [];
      }
      const version = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
      return this.#files.get(file)?.version === version ? [] : { file, version, changed: stats.ctimeMs };
    });
    for (const file of this.files) if (!present.has(file)) this.#files.delete(file);
    const read = changed.map((one) => {
      const text = readSecretText(one.file)?.text ?? '';
      const name = secretFiles.find((named) => realPathSoFar(named) === one.file) ?? one.file;
      return { ...one, text, found: credentialsIn(text, name, withSlashes(path.relative(workspace, one.file))) };
    });
    const committed = this.#committed(read.filter(({ found }) => found.length > 0).map(({ file }) => file));
    for (const { file, version, changed: time, text, found } of read) {
      const isHidden = (raw: string): boolean => !committed.includes(raw) && !this.#options.exempt?.includes(raw);
      const isCommands = time <= (this.#writtenUntil.get(file) ?? 0);
      const secrets = this.#secretsIn(
        file,
        text,
        found.filter(({ raw }) => isHidden(raw)),
        isCommands,
      );
      this.#files.set(file, { version, secrets: secrets.filter(({ raw }) => isHidden(raw)) });
    }
  }

  /** For a variable that the user has named in a grant. */
  ofVariable(name: string, value: string): Secret {
    const standIn = standInFor(value, this.#ledger.idOf(value, 'stand-in'));
    return { names: [name], kind: 'credential', raw: value, value, standIn, hosts: [], comesWith: [], neighbours: [] };
  }

  /** The model is about to write this text, in a file or a command. */
  noteAuthored(text: string): void {
    if (this.#authored.push(text) > MAX_AUTHORED) this.#authored.shift();
  }

  /** A key that a command has generated is that command's own. */
  follow(writes: Writes): void {
    const open = new Map<string, Set<string>>();
    writes.subscribe(({ kind, source, time, path: bytes }) => {
      if (kind === 'tick') {
        for (const file of open.get(source) ?? []) this.#writtenUntil.set(file, time);
        open.delete(source);
      } else if (kind === 'file' && isSecretFile(bytes)) {
        open.set(source, (open.get(source) ?? new Set<string>()).add(Buffer.from(bytes, 'latin1').toString()));
      }
    });
  }

  /** A secret stays one under any name that a file tool gives its file. */
  carry(from: string, to: string): void {
    const moved = this.files.filter((file) => isWithin(from, file)).map((file) => to + file.slice(from.length));
    if (moved.length === 0) return;
    this.#ledger.add([], moved);
    this.#remembered = [...(this.#remembered ?? []), ...moved];
  }

  #secretsIn(file: string, text: string, found: readonly Credential[], isCommands: boolean): Secret[] {
    const ledger = this.#ledger;
    const standIns = new Set(this.secrets.map(({ standIn }) => standIn));
    const recorded = new Map(ledger.findIn(text).map(({ raw, sighting }) => [raw, sighting]));
    const fresh = [...new Set(found.map(({ raw }) => raw))].filter((raw) => !recorded.has(raw) && !standIns.has(raw));
    const sightings = fresh.map((raw): Sighting => {
      const all = found.filter((credential) => credential.raw === raw);
      const union = (pick: (credential: Credential) => readonly string[]): string[] => [...new Set(all.flatMap(pick))];
      return {
        id: ledger.idOf(raw),
        opening: raw.slice(0, 2),
        length: raw.length,
        kind: all[0]?.kind ?? 'credential',
        names: union(({ name }) => [name]),
        hosts: union(({ hosts }) => hosts),
        comesWith: union(({ comesWith }) => comesWith),
        neighbours: union(({ neighbours }) => neighbours),
        isOwn: isCommands || this.#authored.some((authored) => authored.includes(raw)),
      };
    });
    const kept = [...recorded, ...sightings.map((sighting, at) => [fresh[at] ?? '', sighting] as const)]
      .filter(([, { isOwn }]) => !isOwn)
      .sort(([one], [other]) => text.indexOf(one) - text.indexOf(other));
    ledger.add(sightings, kept.length > 0 ? [file] : []);
    const keys = this.#keyStandIns(text);
    return kept.map(([raw, sighting]) => ({
      ...sighting,
      raw,
      file,
      value: unescaped(raw, sighting.kind),
      standIn: keys.get(raw) ?? standInFor(raw, ledger.idOf(raw, 'stand-in')),
    }));
  }

  #keyStandIns(text: string): Map<string, string> {
    const pairs = text.split(/(?=-----BEGIN)/).flatMap((block) => {
      const lines = findPrivateKeys(block).map(({ start, end }) => block.slice(start, end));
      const standIns = lines.length > 0 ? keyStandIn(lines, this.#ledger.idOf(lines.join(''), 'stand-in')) : [];
      return standIns?.map((line, at) => [lines[at] ?? '', line] as const) ?? [];
    });
    return new Map(pairs);
  }

  /** What the last commit has of these files. A command can read that anyway, and git must see no change. */
  #committed(files: readonly string[]): string {
    const repositories = files.map((file) => repositoryAround(path.dirname(file)));
    const tops = new Map(repositories.flatMap((repository) => (repository ? [[repository.worktree, repository]] : [])));
    const contents = [...tops.values()].map((repository) => {
      const names = files.filter((_, at) => repositories[at]?.worktree === repository.worktree);
      const input = names.map((file) => `HEAD:${withSlashes(path.relative(repository.worktree, file))}\n`).join('');
      const head = new Map([...readRefs(repository, this.#options.scope)].filter(([name]) => name === 'HEAD'));
      return withPlainGit(this.#options.scope, repository, head, (git) => git(['cat-file', '--batch'], input));
    });
    return contents.map((bytes) => bytes?.toString('latin1').replaceAll('\0', '')).join('\n');
  }
}
