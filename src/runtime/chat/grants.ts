import fs from 'node:fs';
import { UsageError } from '../../base/errors.ts';
import { mayBeWithin } from '../../base/paths.ts';
import type { Grants, Scope } from '../../config/access.ts';
import { privatePaths } from '../../config/folders.ts';
import { grantedPath } from '../../config/settings.ts';
import { parseHostGrant } from '../../security/network/hosts.ts';

const USAGE = 'write /allow PATH, /allow write PATH or /allow HOST[:PORT]';

export interface Grant {
  readonly kind: 'read' | 'write' | 'hosts';
  readonly value: string;
}

/** What `/allow` has added to one chat. It lasts while the chat is open. */
export class ChatGrants {
  #added: readonly Grant[] = [];
  /** The guards tell a change of grants by identity. */
  #widened = new WeakMap<Grants, Grants>();

  get isEmpty(): boolean {
    return this.#added.length === 0;
  }

  add(grant: Grant): void {
    this.#added = [...this.#added, grant];
    this.#widened = new WeakMap();
  }

  widen(grants: Grants): Grants {
    if (this.isEmpty) return grants;
    const widened =
      this.#widened.get(grants) ??
      this.#added.reduce((all, { kind, value }) => ({ ...all, [kind]: [...new Set([...all[kind], value])] }), grants);
    this.#widened.set(grants, widened);
    return widened;
  }
}

/** Reads the words after `/allow`. */
export function parseGrant(words: string, { workspace, folders }: Scope): Grant {
  const [, kind, rest = ''] = /^(?:(read|write|host)(?:\s+|$))?(.*)$/s.exec(words.trim()) ?? [];
  const name = rest.replace(/^(["'])(.*)\1$/, '$2');
  if (name === '') throw new UsageError('/allow needs a path or a host', USAGE);
  const isPath = kind === undefined ? /^(?:[./\\~]|[a-z]:[/\\])/i.test(name) : kind !== 'host';
  if (!isPath) {
    parseHostGrant(name);
    return { kind: 'hosts', value: name };
  }
  const value = grantedPath(name, workspace, folders.home);
  if (privatePaths(folders).some((own) => mayBeWithin(own, value))) {
    throw new UsageError(`${value} holds Paddock's own settings, keys or data`, 'no tool can be given those');
  }
  if (!fs.existsSync(value)) {
    throw new UsageError(`${value} does not exist`, 'make it first, or name the folder above it');
  }
  return { kind: kind === 'write' ? 'write' : 'read', value };
}

export function describeGrant({ kind, value }: Grant): string {
  return `This chat may now ${kind === 'hosts' ? 'reach' : kind} ${value}.`;
}
