// Finding that a workspace is past a limit may take minutes, so the finding stands for a while.
import path from 'node:path';
import fs from 'node:fs';
import { PaddockError, messageOf, systemCode } from '../../base/errors.ts';
import { statAt } from '../disk.ts';
import type { CheckpointStore } from './checkpoint-store.ts';

const STANDS_MINUTES = 10;

/** Takes a first checkpoint, unless one was refused a moment ago and the top of the workspace is as it was then. */
export async function unlessRefused<T>(store: CheckpointStore, take: () => Promise<T>): Promise<T> {
  const file = path.join(store.folder, 'refusal');
  const rules = store.disk.stat('.gitignore')?.ctimeMs;
  const top = store.sealer.fingerprint(JSON.stringify([store.disk.list(''), rules]));
  const isRecent = Math.abs(Date.now() - (statAt(file)?.mtimeMs ?? 0)) < STANDS_MINUTES * 60_000;
  const [topThen, reason] = isRecent ? fs.readFileSync(file, 'utf8').split('\n') : [];
  if (topThen === top) {
    throw new PaddockError('no_checkpoint', `${reason} (tried in the last ${STANDS_MINUTES} minutes)`);
  }
  try {
    return await take();
  } catch (error) {
    if (systemCode(error) === 'no_checkpoint') {
      store.presence.publish(file, Buffer.from(`${top}\n${messageOf(error)}`));
    }
    throw error;
  }
}
