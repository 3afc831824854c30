// The Agent Client Protocol, version 1. Files and commands go through the gate, never through the editor.
import { notFound } from '../../runtime/history.ts';
import { withRuntime } from '../../runtime/index.ts';
import { realPathSoFar } from '../../base/paths.ts';
import { describeError } from '../../runtime/redaction.ts';
import { UsageError } from '../../base/errors.ts';
import type { TurnLimits } from '../../protocol/chat.ts';
import type { Settings } from '../../config/settings.ts';
import type { McpServerSettings } from '../../config/settings-schema.ts';
import type { LiveSettings } from '../../config/live-settings.ts';
import { EditorSession } from './session.ts';
import path from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import manifest from '../../../package.json' with { type: 'json' };

const MAX_CHATS_LISTED = 200;
const INTERNAL_ERROR = -32_603;

export interface EditorOptions {
  readonly settingsFor: (workspace: string) => LiveSettings;
  readonly limits: TurnLimits;
}

/** Until standard input ends or `signal` fires. */
export function serveEditor({ settingsFor, limits }: EditorOptions, signal: AbortSignal): Promise<void> {
  return withRuntime(async (runtime) => {
    const sessions = new Map<string, EditorSession>();
    let hasForms = false;

    async function open({ cwd, mcpServers }: acp.NewSessionRequest, id?: string): Promise<EditorSession> {
      if (!path.isAbsolute(cwd)) {
        throw new UsageError(`${cwd} is no absolute path`, 'name the whole path of the folder');
      }
      const checkout = runtime.checkout(settingsFor(cwd));
      await sessions.get(id ?? '')?.close();
      const session = new EditorSession({
        checkout,
        id,
        client: connection.client,
        limits,
        hasForms,
        servers: serversOf(mcpServers),
      });
      sessions.set(session.id, session);
      // The editor knows the session only once it has the response.
      setImmediate(() => void session.offerCommands());
      return session;
    }

    function sessionOf({ sessionId }: { readonly sessionId: string }): EditorSession {
      const session = sessions.get(sessionId);
      if (session) return session;
      throw notFound(sessionId);
    }

    const { initialize, session: method } = acp.methods.agent;
    const connection: acp.AgentConnection = acp
      .agent({ name: 'paddock' })
      .onRequest(initialize, ({ params }) => {
        hasForms = Boolean(params.clientCapabilities?.elicitation?.form);
        return {
          protocolVersion: 1,
          agentInfo: { name: 'paddock', title: 'Paddock', version: manifest.version },
          agentCapabilities: {
            loadSession: true,
            promptCapabilities: { image: true, embeddedContext: true },
            mcpCapabilities: { http: true },
            sessionCapabilities: { list: {}, close: {} },
          },
          authMethods: [],
        };
      })
      .onRequest(method.new, ({ params }) =>
        explained(async () => {
          const { id, modes } = await open(params);
          return { sessionId: id, modes };
        }),
      )
      .onRequest(method.load, ({ params }) =>
        explained(async () => {
          const session = await open(params, params.sessionId);
          await session.replay();
          return { modes: session.modes };
        }),
      )
      .onRequest(method.list, ({ params: { cwd } }) =>
        explained(async () => {
          const chats = runtime.store.chats.list({
            workspace: cwd ? realPathSoFar(cwd) : undefined,
            limit: MAX_CHATS_LISTED,
          });
          return {
            sessions: chats
              .filter(({ parent, title }) => !parent && title)
              .map(({ id, workspace, title, updatedAt }) => ({ sessionId: id, cwd: workspace, title, updatedAt })),
          };
        }),
      )
      .onRequest(method.prompt, ({ params }) => explained(() => sessionOf(params).prompt(params.prompt)))
      .onRequest(method.setMode, ({ params }) => explained(async () => sessionOf(params).setMode(params.modeId)))
      .onRequest(method.close, ({ params }) =>
        explained(async () => {
          await sessionOf(params).close();
          sessions.delete(params.sessionId);
        }),
      )
      .onNotification(method.cancel, ({ params }) => sessions.get(params.sessionId)?.cancel())
      .connect(
        acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>),
      );

    signal.addEventListener('abort', () => connection.close());
    await connection.closed;
    process.stdin.destroy();
    await Promise.all([...sessions.values()].map((session) => session.close()));
  });
}

/** The editor shows an error's message, so the remedy goes in there. */
async function explained<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const { code, message, hint } = describeError(error);
    throw new acp.RequestError(INTERNAL_ERROR, hint ? `${message} (${hint})` : message, { code });
  }
}

function serversOf(servers: readonly acp.McpServer[]): Settings['mcpServers'] {
  const table = (pairs: readonly { name: string; value: string }[]): Record<string, string> =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  return Object.fromEntries(
    servers.flatMap((server): [string, McpServerSettings][] => {
      const name = server.name.replace(/[^\w. -]/g, '-').slice(0, 64);
      if ('command' in server) return [[name, { command: server.command, args: server.args, env: table(server.env) }]];
      return 'url' in server ? [[name, { url: server.url, headers: table(server.headers) }]] : [];
    }),
  );
}
