import { systemCode } from '../../base/errors.ts';
import { sha256 } from '../../base/hash.ts';
import type { Core } from '../core.ts';
import type { Verification } from '../store-types.ts';
import { type Link, type RecordRow, chainStart, lastLink, macIsValid, recordHash, rowsOf } from './chain.ts';
import { compareWithHead } from './head.ts';
import { AnchorCheck, Findings } from './findings.ts';
import { otherTimelines } from './other-timelines.ts';
import { RecordOpener, pauseNowAndThen } from './read.ts';

export interface VerifyOptions {
  /** The text of a head that was kept elsewhere. */
  readonly anchor?: string;
  /** Gets each record for as long as nothing is wrong. */
  readonly onRecord?: (row: RecordRow, opener: RecordOpener) => Promise<void>;
}

/** Checks every record up to the present last one, in flat memory. Other processes may append meanwhile. */
export async function verifyTimeline(core: Core, { anchor, onRecord }: VerifyOptions = {}): Promise<Verification> {
  const { database, keyring } = core;
  const findings = new Findings();
  const anchorCheck = new AnchorCheck(anchor, keyring.publicKey, findings);
  const opener = new RecordOpener(core);
  let previous = chainStart(keyring.databaseId);
  let records = 0;
  try {
    const last = checkHead(core, findings);
    for (const row of rowsOf(database, { before: last.sequence + 1 })) {
      checkRecord(core, opener, previous, row, findings);
      previous = { sequence: row.sequence, hash: row.hash.toString('hex') };
      anchorCheck.see(previous);
      if (onRecord && findings.ok) await onRecord(row, opener);
      await pauseNowAndThen(++records);
    }
    if (previous.hash !== last.hash) findings.problem(`the records after ${previous.sequence} cannot be found`);
  } catch (error) {
    if (!isDamage(error)) throw error;
    findings.problem(`the timeline cannot be read after record ${previous.sequence}: ${error.message}`);
  }
  anchorCheck.finish();
  for (const note of otherTimelines(keyring)) findings.note(note);
  return findings.conclude(records, previous, keyring.publicKey);
}

function checkHead({ database, keyring, timeline }: Core, findings: Findings): Link {
  timeline.sign();
  return database.transaction(() => {
    const last = lastLink(database, keyring.databaseId);
    const discrepancy = compareWithHead(database, last, timeline.head.read());
    if (discrepancy) findings.discrepancy(discrepancy.kind, discrepancy.text);
    return last;
  });
}

function checkRecord(core: Core, opener: RecordOpener, previous: Link, row: RecordRow, findings: Findings): void {
  const { sequence, kind } = row;
  if (!macIsValid(core.keyring, row)) return findings.problem(`record ${sequence} was not written with this key`);
  if (!recordHash(previous.hash, row, sha256(row.body)).equals(row.hash)) {
    const follows = sequence === previous.sequence + 1;
    return findings.problem(
      follows ? `record ${sequence} was changed` : `records between ${previous.sequence} and ${sequence} were removed`,
    );
  }
  try {
    // Spoiling a chat's key would hide its records as surely as removing them.
    opener.cipherFor(row.chat);
  } catch (error) {
    if (!isDamage(error)) throw error;
    return findings.problem(`the key of chat ${row.chat} was changed or removed`);
  }
  if (kind !== 'alarm' && kind !== 'outage') return;
  const { event, time } = opener.open(row);
  if (event?.kind === kind) findings.discrepancy(kind, `found at ${time} (record ${sequence}): ${event.text}`);
}

function isDamage(error: unknown): error is Error {
  const code = systemCode(error);
  return (
    code === 'database_damaged' ||
    (code === 'database_failed' && /no such (table|column)|too large/.test(String(error)))
  );
}
