import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { PaddockError, UsageError, messageOf, systemCode } from '../../base/errors.ts';
import { COCKPIT_PORT } from '../../protocol/choices.ts';
import { describeError } from '../../runtime/redaction.ts';
import { SECURITY_HEADERS, perimeter } from './access/perimeter.ts';
import { TooManyRequests } from './access/throttle.ts';
import { apiRouter } from './api/router.ts';
import { assetRouter } from './assets.ts';
import { Cockpit, type CockpitOptions } from './cockpit.ts';

const LOOPBACK = '127.0.0.1';

const STATUSES = new Map<string, ContentfulStatusCode>([
  ['invalid_input', 400],
  ['usage', 400],
  ['unauthorized', 401],
  ['forbidden', 403],
  ['not_found', 404],
  ['chat_not_found', 404],
  ['turn_not_found', 404],
  ['chat_busy', 409],
  ['checkpoints_busy', 409],
  ['stale', 409],
  ['exists', 409],
  ['task_busy', 409],
  ['task_closed', 409],
  ['question_not_found', 404],
  ['too_large', 413],
  ['too_many_requests', 429],
]);

export interface RunningCockpit {
  readonly origin: string;
  readonly token: string;
  /** A new one-use link. Its code is in the fragment, which a browser sends to nobody. */
  signInLink(): string;
  /** The caller closes the runtime, which stops every turn and background command. */
  close(): void;
}

/** Without a port, it takes the usual one, or any free one. */
export async function startCockpit(options: CockpitOptions, wantedPort?: number): Promise<RunningCockpit> {
  const assets = assetRouter();
  const server = http.createServer();
  await listen(server, wantedPort);
  const { port } = server.address() as AddressInfo;
  const cockpit = new Cockpit(options);
  const app = new Hono()
    .use(perimeter(port))
    .route('/', apiRouter(cockpit, port))
    .route('/', assets)
    .notFound((context) => refuse(new PaddockError('not_found', 'there is no such route'), context, cockpit))
    .onError((error, context) => refuse(error, context, cockpit));
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  server.on('request', (request, response) => {
    // Here, so that even the answer to a request that cannot be parsed has them.
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) response.setHeader(name, value);
    listener(request, response).catch(options.onError);
  });

  const origin = `http://${LOOPBACK}:${port}`;
  return {
    origin,
    token: cockpit.signIns.token,
    signInLink: () => `${origin}/#code=${cockpit.signIns.newLinkCode()}`,
    close() {
      server.close().closeAllConnections();
      cockpit.close();
    },
  };
}

async function listen(server: http.Server, port: number | undefined): Promise<void> {
  try {
    await once(server.listen(port ?? COCKPIT_PORT, LOOPBACK), 'listening');
  } catch (error) {
    if (port === undefined && systemCode(error) === 'EADDRINUSE') return listen(server, 0);
    throw new UsageError(
      `cannot listen on port ${port ?? COCKPIT_PORT}: ${messageOf(error)}`,
      'choose another with --port',
    );
  }
}

function refuse(error: Error, context: Context, cockpit: Cockpit): Response {
  const known = error instanceof PaddockError ? error : undefined;
  if (!known) cockpit.onError(error);
  if (error instanceof TooManyRequests) context.header('retry-after', String(error.seconds));
  const body = describeError(error, cockpit.home.redactor());
  return context.json({ error: body }, known ? (STATUSES.get(body.code) ?? 422) : 500);
}
