import { taskHandlers } from './task-handlers.ts';
import { accountHandlers } from './account-handlers.ts';
import { type Context, Hono } from 'hono';
import { throttle } from '../access/throttle.ts';

import { getCookie } from 'hono/cookie';
import { PaddockError } from '../../../base/errors.ts';
import { formatBytes } from '../../../base/wording.ts';
import { type User, forbidden } from '../access/user.ts';
import type { Cockpit } from '../cockpit.ts';
import { chatHandlers } from './chat-handlers.ts';
import { type Operation, operations } from './contract.ts';
import type { Handlers } from './handler-types.ts';
import { CSRF_HEADER, cookieName } from './openapi.ts';
import { ownerHandlers } from './owner-handlers.ts';
import { undoHandlers } from './undo-handlers.ts';
import { userHandlers } from './user-handlers.ts';

const BODY_BYTES = { usual: 256 * 1024, large: 32 * 1024 * 1024 };
const HANDLERS: Handlers = {
  ...userHandlers,
  ...chatHandlers,
  ...undoHandlers,
  ...taskHandlers,
  ...ownerHandlers,
  ...accountHandlers,
};

/** Every operation takes this one path: who, how often, which role, which chat, and only then the body. */
export function apiRouter(cockpit: Cockpit, port: number): Hono {
  const router = new Hono();
  const requests = throttle('requests', 600, 30_000);

  async function admit(http: Context, { access }: Operation): Promise<object> {
    if (access === 'anyone') return {};
    const currentUser = identifier(http, cockpit, port);
    const user = currentUser();
    if (!user) {
      throw new PaddockError('unauthorized', 'you are not signed in', { hint: 'send the bearer token, or sign in' });
    }
    await requests.require(user.id);
    if (access === 'owner' && user.role !== 'owner') throw forbidden('do this');
    const { chat, task, id } = http.req.param();
    return { user, currentUser, id, chat: chat && cockpit.chat(user, chat), task: task && cockpit.task(user, task) };
  }

  for (const { route, method, path, operation } of operations()) {
    const handler = HANDLERS[route] as (call: object) => unknown;
    router.on(method, path.replace(/\{(\w+)\}/g, ':$1'), async (http) => {
      // Hono answers HEAD with the GET handler, which would open a stream that nobody reads.
      if (http.req.method === 'HEAD') return http.notFound();
      const admitted = await admit(http, operation);
      const input = parse(method === 'GET' ? http.req.query() : await readBody(http, operation), operation);
      const output = await handler({ ...admitted, cockpit, input, http, port });
      return output instanceof Response ? output : http.json(output, operation.status);
    });
  }
  return router;
}

function identifier(http: Context, { signIns }: Cockpit, port: number): () => User | undefined {
  const authorization = http.req.header('authorization');
  if (authorization !== undefined) return () => signIns.userOfToken(/^Bearer (.+)$/i.exec(authorization)?.[1] ?? '');
  const secrets = { cookie: getCookie(http, cookieName(port)) ?? '', csrf: http.req.header(CSRF_HEADER) ?? '' };
  return () => signIns.userOfBrowser(secrets);
}

async function readBody(http: Context, { isLarge }: Operation): Promise<unknown> {
  const limit = BODY_BYTES[isLarge ? 'large' : 'usual'];
  const pieces: Uint8Array[] = [];
  let size = 0;
  // Cancelling the rest would close the connection before the refusal is out.
  for await (const piece of (http.req.raw.body?.values({ preventCancel: true }) ?? []) as AsyncIterable<Uint8Array>) {
    size += piece.length;
    if (size > limit) throw new PaddockError('too_large', `the body is larger than ${formatBytes(limit)}`);
    pieces.push(piece);
  }
  const text = Buffer.concat(pieces).toString();
  try {
    return text === '' ? {} : JSON.parse(text);
  } catch {
    throw new PaddockError('invalid_input', 'the body is not JSON', { hint: 'see /api/openapi.json' });
  }
}

function parse(value: unknown, { input }: Operation): unknown {
  const result = input.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new PaddockError('invalid_input', `${issue?.path.join('.') || 'the input'}: ${issue?.message}`);
}
