import type {
  OAuthClientMetadata,
  OAuthClientProvider,
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import type { Json } from '../../base/json.ts';
import type { Redactor } from '../../security/secrets/redactor-types.ts';
import type { Store } from '../../store/store-types.ts';

const SPACE = 'mcp-sign-ins';

export interface SignInRecord {
  readonly version: 1;
  readonly redirectUrl: string;
  readonly client?: StoredOAuthClientInformation;
  readonly tokens?: StoredOAuthTokens;
  /** Kept, so that a server cannot later name another place to send the refresh token to. */
  readonly discovery?: OAuthDiscoveryState;
}

/** The SDK's OAuth provider, over one record. The SDK does the protocol. */
export abstract class SignIn implements OAuthClientProvider {
  // The SDK's remarks would land in the middle of the screen, and each failure is reported anyway.
  readonly sdkLogger = {};
  #verifier = '';

  protected abstract get record(): SignInRecord | undefined;
  protected abstract change(part: Partial<SignInRecord>): void;
  abstract redirectToAuthorization(url: URL): void;

  get redirectUrl(): string {
    return this.record?.redirectUrl ?? 'http://127.0.0.1/callback';
  }

  get clientMetadata(): OAuthClientMetadata {
    return {
      client_name: 'Paddock',
      redirect_uris: [this.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    };
  }

  clientInformation(): StoredOAuthClientInformation | undefined {
    return this.record?.client;
  }

  saveClientInformation(client: StoredOAuthClientInformation): void {
    this.change({ client });
  }

  tokens(): StoredOAuthTokens | undefined {
    return this.record?.tokens;
  }

  saveTokens(tokens: StoredOAuthTokens): void {
    this.change({ tokens });
  }

  discoveryState(): OAuthDiscoveryState | undefined {
    return this.record?.discovery;
  }

  saveDiscoveryState(discovery: OAuthDiscoveryState): void {
    this.change({ discovery });
  }

  saveCodeVerifier(verifier: string): void {
    this.#verifier = verifier;
  }

  codeVerifier(): string {
    return this.#verifier;
  }
}

/** A finished sign-in. It is kept under the server's whole URL, so no setting can send its tokens anywhere else. */
export class StoredSignIn extends SignIn {
  readonly #url: string;
  readonly #store: Store;
  readonly #redactor: Redactor;

  constructor(url: URL, store: Store, redactor: Redactor) {
    super();
    this.#url = url.href;
    this.#store = store;
    this.#redactor = redactor;
  }

  /** Read afresh each time, because another chat may have refreshed the tokens. */
  protected get record(): SignInRecord | undefined {
    const record = this.#store.values.get(SPACE, this.#url) as SignInRecord | undefined;
    const { tokens, client } = record ?? {};
    for (const secret of [tokens?.access_token, tokens?.refresh_token, client?.client_secret]) {
      if (secret) this.#redactor.learn(secret, 'oauth-token');
    }
    return record;
  }

  protected change(part: Partial<SignInRecord>): void {
    const { record } = this;
    if (record) this.save({ ...record, ...part });
  }

  /** A chat never opens a browser. The request fails as unauthorized, and the warning says how to sign in. */
  redirectToAuthorization(): void {}

  save(record: SignInRecord): void {
    this.#store.values.set(SPACE, this.#url, record as unknown as Json);
  }

  forget(): void {
    this.#store.values.delete(SPACE, this.#url);
  }
}
