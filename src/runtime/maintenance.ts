// Work on the store as a whole: its key, its backups, and proofs about its timeline.

export { kindOfBackup } from '../store/backup/archive.ts';
export { backUp } from '../store/backup/backup.ts';
export { restore } from '../store/backup/restore.ts';
export { passphraseIn } from '../store/keys/passphrase.ts';
export { relocateKey } from '../store/keys/relocate.ts';
export { rotateKey } from '../store/keys/rotate.ts';
export { keyStatus } from '../store/keys/status.ts';
export { databaseFile } from '../store/schema.ts';
export { takeAnchor } from '../store/timeline/anchor.ts';
export { exportTimeline, verifyExport } from '../store/timeline/export.ts';
