// Tells the model what a stand-in may have done to a command.
import { readWhole, statOf } from '../protection/reading.ts';
import path from 'node:path';
import { oneLine } from '../../base/terminal-text.ts';
import { namesOf } from './index.ts';
import type { Writes } from '../sandbox/sandbox-types.ts';
import type { Secret } from './catalogue.ts';

const REJECTED =
  /\b(?:HTTP\S* |status(?: code)?:? |error:? |code:? )?40[13]\b|unauthori[sz]ed|authentication (?:failed|error|required)|access denied for|(?:invalid|incorrect|bad|wrong)[ _-](?:api[ _-]?key|token|credentials?|password|signature|client)|signature\W?(?:does\W?not\W?match|mismatch|verification)|WRONGPASS|bad decrypt|key values mismatch|invalid format/i;
const MAX_NAMED = 8;
const MAX_FILES = 500;
const MAX_BYTES = 32 * 1024 * 1024;

export function explainRejection(output: string, hidden: readonly string[]): string[] {
  if (hidden.length === 0 || !REJECTED.test(output)) return [];
  return [
    `Commands hold stand-ins for ${hidden.slice(0, MAX_NAMED).join(', ')}${hidden.length > MAX_NAMED ? ' and more' : ''}. If one was refused, ` +
      'ask with permissions.secrets: ["NAME=HOST"] for a request header, or ["NAME"] for the real value.',
  ];
}

/** Follows one command. The result names the files into which it has written a stand-in. */
export function watchForCopies(writes: Writes, secrets: readonly Secret[], workspace: string): () => string[] {
  if (secrets.length === 0) return () => [];
  const written = new Set<string>();
  const unsubscribe = writes.subscribe(({ kind, path: bytes }) => {
    const isWorthALook = (kind === 'file' || kind === 'tree') && !bytes.includes('/.git/') && written.size < MAX_FILES;
    if (isWorthALook) written.add(Buffer.from(bytes, 'latin1').toString());
  });
  return () => {
    writes.drain();
    unsubscribe();
    let room = MAX_BYTES;
    const labels = [...written].flatMap((file) => {
      const content = statOf(file)?.isFile() ? readWhole(file, room) : undefined;
      room -= content?.length ?? 0;
      const names = namesOf(secrets.filter(({ standIn, raw }) => standIn !== raw && content?.includes(standIn)));
      return names.length === 0
        ? []
        : `${oneLine(path.relative(workspace, file))} now holds a stand-in for ${names.join(', ')}, which will not work outside the sandbox.`;
    });
    return labels.slice(0, MAX_NAMED);
  };
}
