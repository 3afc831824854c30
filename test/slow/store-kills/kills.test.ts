import { textOf } from '../../../src/security/gate/present.ts';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { integrityFault } from '../../../src/store/integrity.ts';
import { jsonLines, open } from '../../store/rig.ts';
import { runTurn, shell } from '../../support/agent.ts';
import { startModelServer } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';

const KILLS_EACH = 100;
const KILLS_A_CHAT = 10;
/** The kill comes so many milliseconds after the run has printed so many events. */
const MOMENT = fc.record({ events: fc.integer({ min: 1, max: 9 }), delay: fc.nat(12) });

/** Runs and kills `paddock run` again and again in one workspace. Each call adds its own word to a ledger. */
async function killRuns(scratch, name, seed) {
  scratch.write(`${name}/ledger`, '');
  let calls = 0;
  const server = await startModelServer(Array(100 * KILLS_EACH).fill(() => shell(`echo ${name}-${++calls} >> ledger`)));
  const printed = [];
  for (const [round, { events, delay }] of fc.sample(MOMENT, { seed, numRuns: KILLS_EACH, unbiased: true }).entries()) {
    const resume = round % KILLS_A_CHAT === 0 ? [] : ['--continue'];
    const run = scratch.start(['run', '--json', '-C', name, ...server.flags, ...resume, `Round ${round}`]);
    const due = new Promise((resolve) => {
      run.child.stdout.on('data', () => run.output.stdout.split('\n').length > events && resolve());
    });
    await Promise.race([due, run.ended]);
    if (delay > 0) await setTimeout(delay);
    run.child.kill('SIGKILL');
    const { code, stdout, stderr } = await run.ended;
    expect({ round, code, stderr }).toEqual({ round, code: null, stderr: '' });
    printed.push(jsonLines(stdout.slice(0, stdout.lastIndexOf('\n') + 1)));
  }
  expect(server.rejections).toEqual([]);
  return { printed, ledger: scratch.read(`${name}/ledger`).split('\n').filter(Boolean) };
}

test('200 seeded kills of two agents that share a store lose nothing acknowledged, and repeat no call', async () => {
  const scratch = new Scratch();
  // A run that ends well leaves compiled code, with which the others start sooner.
  await runTurn(scratch, [shell('echo warm')]);
  const workspaces = await Promise.all([killRuns(scratch, 'left', 1), killRuns(scratch, 'right', 2)]);
  const { store, database } = open(scratch);
  expect(integrityFault(database)).toBeUndefined();
  expect(await store.timeline.verify()).toMatchObject({ ok: true, notes: [] });
  const { records } = await store.timeline.read({ limit: Infinity });
  const recorded = records.filter(({ kind }) => kind === 'call').map(({ event }) => event.input.command.split(' ')[1]);
  expect(new Set(recorded).size).toBe(recorded.length);
  expect(records.filter(({ event }) => event.code === 'outcome_unknown').length).toBeGreaterThan(0);

  for (const { printed, ledger } of workspaces) {
    expect(ledger.length).toBeGreaterThan(KILLS_EACH / 2);
    expect(new Set(ledger).size).toBe(ledger.length);
    expect(ledger.filter((word) => !recorded.includes(word))).toEqual([]);
    for (const [round, events] of printed.entries()) expectKept(store, records, round, events);
  }
});

function expectKept(store, records, round, events) {
  const { chat } = events[0];
  const messages = [...store.chats.entries(chat)].map(({ body }) => body);
  for (const { type, id, output } of events) {
    if (type === 'step') expect(messages).toContainEqual({ role: 'user', text: `Round ${round}` });
    if (type === 'tool_call') expect(messages.flatMap(({ calls = [] }) => calls.map((call) => call.id))).toContain(id);
    if (type !== 'tool_result') continue;
    expect(messages.filter((body) => body.id === id).map(textOf)).toEqual([output]);
    expect(records.some((record) => record.chat === chat && record.kind === 'result' && record.event.id === id)).toBe(
      true,
    );
  }
}
