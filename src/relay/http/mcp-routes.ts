import { noteUse } from '../oauth/generations.ts';
import { type CallToolResult, type Tool, createMcpHandler } from '@modelcontextprotocol/server';
import { Hono } from 'hono';
import type { Provider } from 'oidc-provider';
import { type Forward, failureResult, forwardingServer } from '../forwarding-server.ts';
import { MAX_MESSAGE_BYTES } from '../limits.ts';
import { SCOPE, mcpUrl } from '../oauth/provider.ts';
import type { RelayParts } from '../relay-parts.ts';
import type { Grant } from '../storage/grants.ts';
import { HttpError, type RelayContext, type RelayEnvironment, refuseIfClosing } from './context.ts';

const RESOURCE_METADATA = '/.well-known/oauth-protected-resource';
const IDEMPOTENCY_KEY = 'paddock/idempotencyKey';
/** These call from their servers, and may name their site. No answer has CORS headers, so no page can read one. */
const HOSTED_CLIENTS = [
  'claude.ai',
  'claude.com',
  'chatgpt.com',
  'chat.openai.com',
  'chat.mistral.ai',
  'gemini.google.com',
  'grok.com',
].map((host) => `https://${host}`);
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

/** The endpoint for hosted clients, and the documents that lead them to it. */
export function mcpRoutes(parts: RelayParts, provider: Provider, tools: Tool[]): Hono<RelayEnvironment> {
  const { origin, grants, throttles } = parts;
  const routes = new Hono<RelayEnvironment>();
  const handler = createMcpHandler(
    ({ authInfo }) => forwardingServer(tools, forwardFor(authInfo?.extra?.grant as Grant, parts)),
    // The SDK's own messages may quote a request. A stream lets it show proxies that a long call is alive.
    { logger: SILENT, responseMode: 'sse', maxRequestBodySize: MAX_MESSAGE_BYTES },
  );

  async function requireGrant(context: RelayContext): Promise<Grant> {
    const text = /^Bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1];
    const token = text === undefined ? undefined : await provider.AccessToken.find(text);
    const grant = token?.aud === mcpUrl(origin) ? await grants.find('id', token.grantId) : undefined;
    if (grant) {
      await noteUse(parts, grant.id, Number(token?.extra?.generation ?? 0));
      return grant;
    }
    const challenge = `Bearer resource_metadata="${origin}${RESOURCE_METADATA}/mcp", scope="${SCOPE}"`;
    throw new HttpError(401, 'invalid_token', 'pair this client with a device first', {
      'www-authenticate': text === undefined ? challenge : `${challenge}, error="invalid_token"`,
    });
  }

  routes.on('GET', [RESOURCE_METADATA, `${RESOURCE_METADATA}/mcp`], (context) =>
    context.json({
      resource: mcpUrl(origin),
      resource_name: 'Paddock',
      resource_documentation: `${origin}/`,
      authorization_servers: [origin],
      scopes_supported: [SCOPE],
      bearer_methods_supported: ['header'],
    }),
  );

  routes.get('/tools', (context) => context.json({ tools }));

  routes.all('/mcp', async (context) => {
    if (![origin, ...HOSTED_CLIENTS].includes(context.req.header('origin') ?? origin)) {
      throw new HttpError(403, 'foreign_origin', 'pages of other sites may not call the relay');
    }
    const grant = await requireGrant(context);
    await throttles.calls.require(grant.id);
    refuseIfClosing(parts.closing);
    const authInfo = { token: '', clientId: '', scopes: [SCOPE], extra: { grant } };
    return handler.fetch(context.req.raw, { authInfo });
  });

  return routes;
}

function forwardFor(grant: Grant, { calls }: RelayParts): Forward {
  return async (request, { signal, _meta }) => {
    const given = _meta?.[IDEMPOTENCY_KEY];
    // With the call in the key, a key that is used again for other work never gets the earlier answer.
    const key = given === undefined ? undefined : JSON.stringify([given, request]);
    const outcome = await calls.make({ grant, request, key, signal });
    return 'failure' in outcome ? failureResult(outcome.failure) : (outcome.result as CallToolResult);
  };
}
