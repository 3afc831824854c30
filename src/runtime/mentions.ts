import fs from 'node:fs';
import path from 'node:path';
import { UsageError } from '../base/errors.ts';
import type { Attachment } from '../protocol/chat.ts';

const MAX_ATTACHMENTS = 20;
const MENTION = /(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g;

export function mentionOf(name: string): string {
  return /\s/.test(name) ? `@"${name}"` : `@${name}`;
}

/** The mentions that name something; `@param` stays a word. Whether one may be read is for the gate to say. */
export function attachmentsIn(prompt: string, workspace: string): Attachment[] {
  const found = new Map<string, Attachment>();
  for (const [, quoted, bare = ''] of prompt.matchAll(MENTION)) {
    const names = quoted === undefined ? [bare, bare.replace(/[.,:;!?)]{1,4}$/, '')] : [quoted];
    const [attachment] = names.flatMap((name) => lookUp(name, workspace));
    if (attachment) found.set(attachment.path, attachment);
  }
  if (found.size <= MAX_ATTACHMENTS) return [...found.values()];
  throw new UsageError(`a message can attach at most ${MAX_ATTACHMENTS} files`, 'name their folder instead');
}

function lookUp(name: string, workspace: string): Attachment[] {
  // An alias such as `@/` or a bare `@.` in pasted code means no folder.
  if (/^[./]*$/.test(name)) return [];
  try {
    return [{ path: name, kind: fs.statSync(path.resolve(workspace, name)).isDirectory() ? 'folder' : 'file' }];
  } catch {
    return [];
  }
}
