import { EXIT, PaddockError } from '../../base/errors.ts';
import type { Core } from '../core.ts';
import { lastLink } from './chain.ts';
import { type Head, compareWithHead } from './head.ts';

/** The signed head, once its record is on the disk, so that a power cut cannot look like a rollback. */
export function takeAnchor(core: Core): Head {
  core.flush();

  return core.write(() => {
    const head = core.timeline.head.read();
    const discrepancy = compareWithHead(core.database, lastLink(core.database, core.keyring.databaseId), head);
    if (discrepancy?.kind === 'outage') {
      throw new PaddockError('timeline_cut', discrepancy.text, { hint: 'take the anchor after the next turn' });
    }
    if (!head || discrepancy) throw timelineAltered(discrepancy?.text);
    core.flush();
    return head;
  });
}

export function timelineAltered(problem: string | undefined): PaddockError {
  return new PaddockError('timeline_altered', `the timeline was altered: ${problem}`, {
    hint: '`paddock log verify` lists what is wrong, and `paddock log show` still reads it',
    exitCode: EXIT.found,
  });
}
