import { once } from 'node:events';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { ACTOR, openChat, shell } from '../../support/agent.ts';
import { serve } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { TIERS, eventually } from './support.ts';

// It answers only when its client has finished, as a stream in both directions must allow.
const SERVER = `require('net').createServer({ allowHalfOpen: true }, (client) => {
  let got = '';
  client.on('data', (piece) => (got += piece)).on('end', () => client.end(got.toUpperCase()));
}).listen(process.argv[2], process.argv[3]);`;

async function freePort() {
  const { server, close } = await serve(() => {});
  const { port } = server.address();
  await close();
  return port;
}

async function ask(port) {
  const client = net.connect({ port, host: '127.0.0.1', allowHalfOpen: true });
  await once(client, 'connect');
  return text(client.end('hello'));
}

async function chatWithServer(port, flags, host = '127.0.0.1') {
  const start = shell(`node server.js ${port} ${host}`, { background: true });
  const chat = await openChat(new Scratch({ 'server.js': SERVER }), [start], flags);
  await chat.turn();
  await eventually(() => expect(chat.live.status.servers).toMatchObject([{ port }]));
  return chat;
}

test.each(TIERS)('%s: the user and the model learn of a server, and the user can open it', async (sandbox) => {
  const port = await freePort();
  const chat = await chatWithServer(port, { sandbox });
  expect(chat.frames.filter(({ kind }) => kind === 'server')).toMatchObject([
    { message: expect.stringContaining(String(port)) },
  ]);
  await chat.turn();
  expect(JSON.stringify(chat.requests.at(-1))).toContain(`listens on port ${port}`);
  if (sandbox === 'full') await expect(ask(port)).rejects.toThrow('ECONNREFUSED');
  expect(await chat.live.openServer(port, ACTOR)).toBe(`http://localhost:${port}`);
  expect(await ask(port)).toBe('HELLO');
  await chat.live.release();
  await expect(ask(port)).rejects.toThrow('ECONNREFUSED');
});

test('a port that was published at the start answers, on either of its addresses inside', async () => {
  const port = await freePort();
  await chatWithServer(port, { publish: [port] }, '::1');
  expect(await ask(port)).toBe('HELLO');
});

test("a port that is taken gives another, and the sandbox's way out cannot be opened", async () => {
  const { port } = (await serve(() => {})).server.address();
  const chat = await chatWithServer(port, {});
  expect(await ask(Number(new URL(await chat.live.openServer(port, ACTOR)).port))).toBe('HELLO');
  await expect(chat.live.openServer(61_080, ACTOR)).rejects.toMatchObject({ code: 'not_found' });
  await expect(openChat(new Scratch(), [], { publish: [port] })).rejects.toThrow(`cannot publish port ${port}`);
});
