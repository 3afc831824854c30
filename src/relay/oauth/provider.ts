import { createPrivateKey } from 'node:crypto';
import { type ClientMetadata, type Configuration, Provider, errors, interactionPolicy } from 'oidc-provider';
import type { Network } from '../../security/network/network-types.ts';
import { CODE_LIFETIME_MS, HOUR, MINUTE, SECOND } from '../limits.ts';
import { errorKind } from '../log.ts';
import { problemPage } from '../pages/pages.ts';
import type { RelayParts } from '../relay-parts.ts';
import { adapterFor } from './adapter.ts';
import { DOCUMENT_LIMITS, fetchClientDocument } from './client-documents.ts';

export const SCOPE = 'tools';
export const OAUTH_ROUTES = {
  authorization: '/authorize',
  token: '/token',
  registration: '/register',
  revocation: '/revoke',
  jwks: '/jwks',
};
export const DISCOVERY_ROUTES = ['/.well-known/oauth-authorization-server', '/.well-known/openid-configuration'];

const BINDING_PARAMETERS = new Set([
  'response_type',
  'client_id',
  'redirect_uri',
  'state',
  'resource',
  'code_challenge',
  'code_challenge_method',
]);
const RECORD_KINDS = [
  'AccessToken',
  'AuthorizationCode',
  'Grant',
  'Interaction',
  'RefreshToken',
  'ReplayDetection',
  'Session',
] as const;
/** The DER header of an Ed25519 private key; its 32 bytes follow. */
const ED25519_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

export function mcpUrl(origin: string): string {
  return `${origin}/mcp`;
}

export function createProvider(parts: RelayParts, network: Network): Provider {
  const provider = new Provider(parts.origin, configure(parts, network));
  // The library tells its records apart by class name, which a bundler drops. One kind of token would pass for another.
  for (const value of RECORD_KINDS) Object.defineProperty(provider[value], 'name', { value });
  provider.proxy = true;
  provider.use(({ state }, next) => {
    state.arrivedAt = Date.now();
    return next();
  });
  provider.on('server_error', (_context, error) => parts.log('error', { error: errorKind(error) }));
  provider.silent = true;
  provider.use(async (context, next) => {
    if (context.path === OAUTH_ROUTES.authorization) context.querystring = narrowRequest(context.querystring);
    await next();
    if (context.status === 200 && DISCOVERY_ROUTES.includes(context.path)) {
      Object.assign(context.body as object, { scopes_supported: [SCOPE], response_modes_supported: ['query'] });
    }
  });
  return provider;
}

/** There is one thing to ask for, and one way to get it. Any other wish is ignored rather than refused. */
function narrowRequest(query: string): string {
  const kept = [...new URLSearchParams(query)].filter(([name]) => BINDING_PARAMETERS.has(name));
  return new URLSearchParams([...kept, ['scope', SCOPE]]).toString();
}

function configure(parts: RelayParts, network: Network): Configuration {
  const { keys, limits } = parts;
  const seconds = (milliseconds: number): number => Math.ceil(milliseconds / SECOND);
  // No ID token is ever issued, but the library wants a key, and every process must show the same one.
  const key = Buffer.concat([ED25519_PREFIX, keys.derive('signing')]);
  return {
    adapter: (kind: string) => adapterFor(kind, parts),
    routes: OAUTH_ROUTES,
    jwks: { keys: [createPrivateKey({ key, format: 'der', type: 'pkcs8' }).export({ format: 'jwk' })] },
    cookies: { keys: [keys.derive('cookies')] },
    features: features(parts.origin),
    responseTypes: ['code'],
    pkce: { required: () => true },
    clientAuthMethods: ['none', 'client_secret_basic', 'client_secret_post', 'private_key_jwt'],
    clientBasedCORS: () => false,
    extraClientMetadata: {
      properties: ['paddock'],
      validator: (_context, _name, _value, client) => narrowClient(client),
    },
    interactions: { policy: [pairingPrompt()], url: (_context, { uid }) => `/pair/${uid}` },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    extraTokenClaims: ({ oidc }) => ({ generation: oidc.entities.RefreshToken?.rotations ?? 0 }),
    expiresWithSession: () => false,
    clockTolerance: 0,
    ttl: {
      AccessToken: seconds(HOUR),
      AuthorizationCode: seconds(MINUTE),
      Interaction: seconds(3 * CODE_LIFETIME_MS),
      Session: seconds(MINUTE),
      Grant: seconds(limits.grantMs),
      RefreshToken: seconds(limits.grantMs),
    },
    fetch: (url) => fetchClientDocument(network, new URL(url instanceof Request ? url.url : url)),
    fetchResponseBodyLimits: { 'client_id metadata document': DOCUMENT_LIMITS.bytes },
    async renderError(context, { error, error_description }) {
      context.type = 'html';
      context.body = String(await problemPage(error_description ?? error));
    },
  };
}

function features(origin: string): Configuration['features'] {
  const off = { enabled: false };
  return {
    devInteractions: off,
    dPoP: off,
    pushedAuthorizationRequests: off,
    rpInitiatedLogout: off,
    userinfo: off,
    registration: { enabled: true, issueRegistrationAccessToken: false },
    clientIdMetadataDocument: { enabled: true, ack: 'draft-03' },
    revocation: { enabled: true, allowedPolicy: (_context, client, token) => token.clientId === client.clientId },
    resourceIndicators: {
      enabled: true,
      defaultResource: () => mcpUrl(origin),
      useGrantedResource: () => true,
      getResourceServerInfo(_context, resource) {
        if (resource !== mcpUrl(origin)) throw new errors.InvalidTarget();
        return { scope: SCOPE, audience: resource, accessTokenFormat: 'opaque' };
      },
    },
  };
}

function pairingPrompt(): interactionPolicy.Prompt {
  const check = new interactionPolicy.Check('unpaired', 'a pairing code is needed', ({ oidc }) => !oidc.result?.login);
  return new interactionPolicy.Prompt({ name: 'pair' }, check);
}

function narrowClient(client: ClientMetadata): void {
  Object.assign(client, {
    // The rules for native clients allow HTTPS, an app's own scheme, and plain HTTP to any port of loopback alone.
    application_type: 'native',
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    id_token_signed_response_alg: 'Ed25519',
    scope: undefined,
    sector_identifier_uri: undefined,
    default_max_age: undefined,
    paddock: undefined,
  });
}
