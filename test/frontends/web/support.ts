import http from 'node:http';
import { text } from 'node:stream/consumers';
import { createParser } from 'eventsource-parser';
import { expect, onTestFinished, vi } from 'vitest';
import { Accounts } from '../../../src/frontends/web/access/accounts.ts';
import { hashPassword } from '../../../src/frontends/web/access/passwords.ts';
import { CONTRACT } from '../../../src/frontends/web/api/contract.ts';
import { startCockpit } from '../../../src/frontends/web/server.ts';
import { Transcript } from '../../../src/protocol/transcript.ts';
import { openCheckout } from '../../support/agent.ts';
import { startModelServer } from '../../support/model-server.ts';

export const PASSWORD = ['several', 'unrelated', 'words'].join(' ');
export const eventually = (check) => vi.waitUntil(check, { timeout: 60_000, interval: 10 });
/** For a check that makes a request: any faster, and a long wait would run into the cockpit's rate limit. */
export const poll = (check) => vi.waitUntil(check, { timeout: 60_000, interval: 60 });
let passwordHash;

/** A program or a browser at a cockpit. It uses node:http, since `fetch` will not send a Host of our choosing. */
export class Client {
  constructor(origin, headers = {}) {
    this.origin = origin;
    this.headers = headers;
  }

  with(headers) {
    return new Client(this.origin, { ...this.headers, ...headers });
  }

  open(method, path, body?) {
    return new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = http.request(this.origin + path, { method, headers: this.headers, agent: false }, resolve);
      request.on('error', reject).end(body);
    });
  }

  /** `values` fill the route's `{names}`; the rest are its input. Each success is held to the route's schema. */
  async send(route, { chat, task, id, ...input } = {}) {
    const [method, template] = route.split(' ');
    const path = template.replace('{chat}', chat).replace('{task}', task).replace('{id}', id);
    if (chat && !template.includes('{chat}')) input.chat = chat;
    if (id && !template.includes('{id}')) input.id = id;
    const query = method === 'GET' ? `?${new URLSearchParams(input).toString()}` : '';
    const response = await this.open(
      method,
      `/api${path}${query}`,
      method.startsWith('P') ? JSON.stringify(input) : undefined,
    );
    const { statusCode: status, headers } = response;
    if (headers['content-type'] === 'text/event-stream') return { status, headers, body: void response.destroy() };
    const body = JSON.parse(await text(response));
    if (status < 300) expect(CONTRACT[route].output.safeParse(body).error).toBeUndefined();
    return { status, headers, body };
  }

  async call(route, values?) {
    const { status, body } = await this.send(route, values);
    expect(status, JSON.stringify(body)).toBeLessThan(300);
    return body;
  }

  async status(route, values?) {
    return (await this.send(route, values)).status;
  }

  async signIn(credentials) {
    const { headers, body } = await this.send('POST /sign-in', credentials);
    return new Client(this.origin, { cookie: headers['set-cookie'][0].split(';')[0], 'x-paddock-csrf': body.csrf });
  }

  /** Follows a chat as the browser does. */
  async watch(chat) {
    const response = await this.open('GET', `/api/chats/${chat}/events`);
    onTestFinished(() => void response.destroy());
    const view = { status: undefined, transcript: undefined, bytes: 0, closed: false };
    const parser = createParser({
      onEvent({ data }) {
        const frame = JSON.parse(data);
        if (frame.type === 'snapshot') view.transcript = new Transcript(frame.transcript);
        if (frame.status) view.status = frame.status;
        else view.transcript.apply(frame);
      },
    });
    response.setEncoding('utf8').on('data', (piece) => ((view.bytes += piece.length), parser.feed(piece)));
    response.on('error', () => {}).on('close', () => (view.closed = true));
    await eventually(() => view.status);
    const ofType = (type) => view.transcript.items.filter((item) => item.type === type);
    return Object.assign(view, {
      ofType,
      question: () => eventually(() => view.status.question),
      turns: (count) => eventually(() => ofType('end').length === count && view.status.activity === 'idle'),
    });
  }

  /** Starts a chat and its first turn. */
  async begin({ mode = 'auto', prompt = 'Do the task.' } = {}) {
    const { id: chat } = await this.call('POST /chats');
    await this.call('PUT /chats/{chat}/mode', { chat, mode });
    const view = await this.watch(chat);
    await this.call('POST /chats/{chat}/messages', { chat, text: prompt });
    return { chat, view };
  }
}

/** A cockpit in this process, with a scripted model. `flags` has the form of a settings file. */
export async function openCockpit(scratch, steps = [], flags = {}) {
  const model = await startModelServer(steps);
  const { runtime, checkout } = openCheckout(scratch, { baseUrl: model.url, model: 'scripted', ...flags });
  const { store } = runtime;
  const errors = [];
  const cockpit = await startCockpit(
    { runtime, settings: checkout.settings, onError: (error) => errors.push(error) },
    0,
  );
  onTestFinished(() => {
    cockpit.close();
    expect(errors).toEqual([]);
  });
  const nobody = new Client(cockpit.origin);
  const accounts = new Accounts(store);

  async function addAccount(name, role = 'member', workspaces = [scratch.workspace]) {
    passwordHash ??= await hashPassword(PASSWORD);
    accounts.add(name, { role, workspaces, passwordHash }, { via: 'cli', name: 'test' });
  }
  async function member(name) {
    await addAccount(name);
    return nobody.signIn({ name, password: PASSWORD });
  }
  const owner = nobody.with({ authorization: `Bearer ${cockpit.token}` });
  const linkCode = () => cockpit.signInLink().split('#code=')[1];
  return { ...cockpit, model, store, accounts, nobody, owner, addAccount, member, linkCode };
}
