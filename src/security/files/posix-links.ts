import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../../base/errors.ts';
import type { Resolved } from './workspace-types.ts';

const MAX_LINKS = 40;

/** Follows links as the kernel would, dangling ones too, so that `link/..` is the parent of the link's target. */
export function resolveLinks(start: string, named: string, followLast: boolean): Resolved {
  const pending = namesOf(named);
  const aliases: string[] = [];
  let current = path.isAbsolute(named) ? '/' : start;
  for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
    const next = path.join(current, name);
    const target = followLast || pending.length > 0 ? linkTarget(next) : undefined;
    if (target === undefined) {
      current = next;
      continue;
    }
    aliases.push(pending.includes('..') ? next : path.join(next, ...pending));
    checkNoLoop(aliases, named);
    if (path.isAbsolute(target)) current = '/';
    pending.unshift(...namesOf(target));
  }
  return { absolute: current, aliases };
}

export function checkNoLoop(aliases: readonly string[], named: string): void {
  if (aliases.length > MAX_LINKS) throw new Refusal('invalid_input', `${named} leads through a loop of links.`);
}

/** Undefined for a name that cannot be examined. Using such a name fails later, once the boundary has had its say. */
export function examine(target: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(target, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function linkTarget(target: string): string | undefined {
  try {
    return examine(target)?.isSymbolicLink() ? fs.readlinkSync(target) : undefined;
  } catch {
    return undefined;
  }
}

function namesOf(target: string): string[] {
  return target.split('/').filter((name) => name !== '' && name !== '.');
}
