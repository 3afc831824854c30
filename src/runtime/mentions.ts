import fs from 'node:fs';
import path from 'node:path';
import { UsageError } from '../base/errors.ts';
import { isWithin, realPathSoFar } from '../base/paths.ts';
import type { Scope } from '../config/access.ts';
import type { Attachment } from '../protocol/chat.ts';
import { ancestorsOf, isInAny } from '../security/sandbox/reach.ts';

const MAX_ATTACHMENTS = 20;
const MENTION = /(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g;

/** Only what an owner typed can name a path outside the workspace. */
export type Author = 'owner' | 'other';

export function mentionOf(name: string): string {
  return /\s/.test(name) ? `@"${name}"` : `@${name}`;
}

/** The mentions that name something; `@param` stays a word. Whether one may be read is for the gate to say. */
export function attachmentsIn(prompt: string, scope: Scope, author: Author): Attachment[] {
  const found = new Map<string, Attachment>();
  for (const [, quoted, bare = ''] of prompt.matchAll(MENTION)) {
    const names = quoted === undefined ? [bare, bare.replace(/[.,:;!?)]{1,4}$/, '')] : [quoted];
    const [attachment] = names.flatMap((name) => lookUp(name, scope, author));
    if (attachment) found.set(attachment.path, attachment);
  }
  if (found.size <= MAX_ATTACHMENTS) return [...found.values()];
  throw new UsageError(`a message can attach at most ${MAX_ATTACHMENTS} files`, 'name their folder instead');
}

function lookUp(name: string, { workspace, folders, grants }: Scope, author: Author): Attachment[] {
  // An alias such as `@/` or a bare `@.` in pasted code means no folder.
  if (/^[./~]*$/.test(name)) return [];
  const named = path.resolve(
    workspace,
    name.replace(/^~(?=[/\\])/, () => folders.home),
  );
  const real = realPathSoFar(named);
  if (author !== 'owner' && !isWithin(workspace, real)) return [];
  // A link that a repository or a command could have made is not the owner's word for where it leads.
  const isOwnersWord = !ancestorsOf(named).some((folder) =>
    isInAny([workspace, ...grants.write], realPathSoFar(folder)),
  );
  const opens = author === 'owner' && isOwnersWord && !isWithin(real, folders.home) ? real : undefined;
  try {
    return [{ path: opens ?? name, kind: fs.statSync(named).isDirectory() ? 'folder' : 'file', opens }];
  } catch {
    return [];
  }
}
