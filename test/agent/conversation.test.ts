import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { sentRequest } from '../../src/runtime/chat/sent.ts';
import { call, openChat, shell } from '../support/agent.ts';
import { chunk, eventStream, failure, reply } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';

const read = (path) => call('read_file', { path });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const textOf = (request) => JSON.stringify(request.messages);
const prose = (index, lines) => times(lines, (line) => `file ${index} says something on line ${line}\n`).join('');
const manyFiles = (count, lines) => Object.fromEntries(times(count, (index) => [`f${index}`, prose(index, lines)]));

test('each request extends the one before, across a change of mode, a new turn and a resume', async () => {
  const scratch = new Scratch({ a: 'A', 'sub/AGENTS.md': 'Use tabs.', 'sub/b': 'B' });
  const first = await openChat(scratch, [read('a'), read('sub/b'), 'one', read('a'), 'two']);
  await first.turn();
  first.live.setMode('plan');
  await first.turn();
  await first.close();
  const second = await openChat(scratch, ['three'], {}, { resume: first.live.id });
  await second.turn();

  const requests = [...first.requests, ...second.requests];
  expect(requests).toHaveLength(6);
  for (const [index, later] of requests.slice(1).entries()) {
    const earlier = requests[index];
    expect(later.tools).toEqual(earlier.tools);
    expect(later.messages.slice(0, earlier.messages.length)).toEqual(earlier.messages);
  }
  expect(requests[3].messages.at(-1).content).toContain('Mode: plan');
});

describe('instructions', () => {
  test('the root file is in the system prompt, and a nested one comes once, when its folder is touched', async () => {
    const files = {
      'AGENTS.md': '\ufeffROOT\r\n',
      'CLAUDE.md': 'UNUSED',
      'a/CLAUDE.md': 'OUTER',
      'a/b/AGENTS.md': 'INNER',
    };
    const scratch = new Scratch({
      ...files,
      'a/b/f': '',
      'node_modules/p/AGENTS.md': 'FOREIGN',
      'node_modules/p/f': '',
    });
    const { turn, requests } = await openChat(scratch, [read('node_modules/p/f'), read('a/b/f'), read('a/b/f')]);
    await turn();
    expect(requests[0].messages[0].content).toContain('AGENTS.md:\nROOT');
    expect(textOf(requests[1])).not.toMatch(/OUTER|INNER/);
    expect(textOf(requests[3]).match(/OUTER|INNER|UNUSED|FOREIGN/g)).toEqual(['OUTER', 'INNER']);
  });

  test('a link to a file outside the workspace is not followed', async () => {
    const scratch = new Scratch({ '../outside/diary': 'PRIVATE' });
    fs.symlinkSync(scratch.path('../outside/diary'), scratch.path('AGENTS.md'));
    const { turn, requests } = await openChat(scratch);
    expect((await turn()).notices[0].message).toContain('AGENTS.md was not read');
    expect(textOf(requests[0])).not.toContain('PRIVATE');
  });
});

describe('the stall detector', () => {
  test('nudges once at the same failing call, and then stops', async () => {
    const { turn, requests } = await openChat(
      new Scratch(),
      times(20, () => read('missing')),
    );
    const { end, notices } = await turn();
    expect([end.reason, notices.map(({ kind }) => kind)]).toEqual(['stalled', ['stall']]);
    expect(textOf(requests.at(-1)).match(/you are repeating/g)).toHaveLength(1);
  });

  test('notices two calls that alternate', async () => {
    const { turn } = await openChat(
      new Scratch(),
      times(30, (index) => read(`missing${index % 2}`)),
    );
    expect((await turn()).end.reason).toBe('stalled');
  });

  test.each([
    ['reads of different files', times(20, (index) => read(`f${index}`))],
    ['a command that appends', times(15, () => shell('echo x >> log'))],
    [
      'the same failing test after each new edit',
      times(10, (index) => [call('write_file', { path: `n${index}`, content: '' }), shell('false')]).flat(),
    ],
  ])('lets honest repetition run: %s', async (_name, steps) => {
    const { turn } = await openChat(new Scratch(manyFiles(20, 1)), steps);
    expect(await turn()).toMatchObject({ end: { reason: 'done' }, notices: [] });
  });
});

describe('compaction', () => {
  const reads = times(12, (index) => read(`f${index}`));
  const SMALL = { contextWindow: 8192 };

  test("keeps the rules, the user's words, the mode and what was declined, whatever the summary says", async () => {
    const scratch = new Scratch({
      ...manyFiles(12, 120),
      'AGENTS.md': 'RULE-7',
      'sub/AGENTS.md': 'RULE-8',
      'sub/x': '',
    });
    const steps = [read('sub/x'), call('delete_file', { path: 'f0' }), 'Stopped.', ...reads];
    const { turn, requests, server } = await openChat(
      scratch,
      steps,
      { ...SMALL, mode: 'edit' },
      { serverOptions: { summary: 'ok' } },
    );
    await turn({ prompt: 'tidy up, but leave b alone', answer: () => ({ choice: 'no' }) });
    const { end, notices } = await turn({ prompt: 'now read everything' });

    expect([end.reason, server.rejections]).toEqual(['done', []]);
    expect(notices.map(({ kind }) => kind)).toContain('compaction');
    const firstCompacted = requests.find((request) => textOf(request).includes('were summarised'));
    expect(textOf(firstCompacted)).toMatch(/delete_file[^\]]*declined/);
    for (const kept of ['RULE-7', 'RULE-8', 'leave b alone', 'now read everything', 'Mode: edit']) {
      expect(textOf(requests.at(-1))).toContain(kept);
    }
    for (const request of requests) expect(JSON.stringify(request).length / 4).toBeLessThan(8192);
  });

  test('an empty summary never replaces the history', async () => {
    const { turn, live } = await openChat(new Scratch(manyFiles(12, 120)), reads, SMALL, {
      serverOptions: { summary: ' ' },
    });
    expect((await turn()).end.reason).toBe('error');
    expect(JSON.stringify(sentRequest([...live.checkout.store.chats.entries(live.id)], Infinity))).toContain(
      'file 0 says',
    );
  });

  test('the reserve for the reply and each result scale with the window', async () => {
    const settings = { ...SMALL, maxOutputTokens: 8192 };
    const { turn, server } = await openChat(new Scratch({ big: prose(0, 5000) }), [read('big')], settings);
    const { end, outputs } = await turn({ prompt: 'hi' });
    expect([end.reason, server.summaryRequests]).toEqual(['done', []]);
    expect(outputs[0].length).toBeLessThan(8192);
  });

  test('a prompt that cannot fit is explained, and nothing is sent', async () => {
    const { turn, requests } = await openChat(new Scratch(), [], SMALL);
    const { end } = await turn({ prompt: prose(0, 2000) });
    expect([end.error.code, requests]).toEqual(['context_too_small', []]);
  });

  test('a prompt that did not fit does not block the chat', async () => {
    const { turn } = await openChat(new Scratch(), [], SMALL);
    await turn({ prompt: prose(0, 2000) });
    expect((await turn({ prompt: 'something shorter' })).end.reason).toBe('done');
  });

  test("follows the server's word that the context is full", async () => {
    const full = failure(400, "This model's maximum context length is 4096 tokens.");
    const { turn, server } = await openChat(new Scratch(manyFiles(2, 20)), [read('f0'), read('f1'), full, 'ok']);
    expect((await turn()).end.reason).toBe('done');
    expect(server.summaryRequests).toHaveLength(1);
  });
});

describe('a reply that is cut', () => {
  const cutAfter = (content) => (_body, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(eventStream(chunk({ content })));
  };

  test('and then repeated is shown once', async () => {
    const { turn } = await openChat(new Scratch(), [cutAfter('First line.\nSec'), 'First line.\nSecond line.']);
    const { text, notices } = await turn();
    expect([text, notices[0].kind]).toEqual(['First line.\nSecond line.', 'retry']);
  });

  test('and then goes another way is discarded', async () => {
    const { turn } = await openChat(new Scratch(), [cutAfter('One way.\nAnd then\n'), 'Another.']);
    const { events } = await turn();
    const after = events.slice(events.findIndex(({ type }) => type === 'discard'));
    expect(after.flatMap(({ type, text }) => (type === 'text' ? text : [])).join('')).toBe('Another.');
  });

  test('by the length limit is continued', async () => {
    const { turn, requests } = await openChat(new Scratch(), [reply({ text: 'Half', finish: 'length' }), 'the rest']);
    expect((await turn()).end.reason).toBe('done');
    expect(requests[1].messages.at(-1).content).toContain('cut off');
  });
});

test('a rewind takes the conversation back, across a resume too', async () => {
  const scratch = new Scratch();
  const first = await openChat(scratch);
  await first.turn({ prompt: 'KEPT' });
  const { events } = await first.turn({ prompt: 'REGRETTED' });
  await first.live.rewind({ turn: events[0].turn, what: 'conversation' }, { via: 'terminal', name: 'test' });
  await first.close();
  const second = await openChat(scratch, [], {}, { resume: first.live.id });
  await second.turn();
  expect(textOf(second.requests[0]).match(/KEPT|REGRETTED/g)).toEqual(['KEPT']);
});
