import type { Transport } from '@modelcontextprotocol/client';
import type { Settings } from '../../config/settings.ts';
import type { ServerLauncher, ServerProcess } from '../../security/gate/servers.ts';
import type { Redactor } from '../../security/secrets/redactor-types.ts';
import type { Store } from '../../store/store-types.ts';

/** What servers need of the chat, or of the command, that starts them. */
export interface Surroundings {
  readonly settings: Settings;
  readonly store: Store;
  readonly redactor: Redactor;
  readonly launcher: ServerLauncher;
  /** It redacts the message. */
  readonly warn: (message: string) => void;
}

/** One connection to a server, by either transport. */
export interface Link extends Pick<ServerProcess, 'hasWorkspaceGrant' | 'watch'> {
  readonly transport: Transport;
  /** What the server last wrote to standard error, redacted. */
  lastWords(): string;
  /** Settles once nothing of the server is left. */
  close(): Promise<void>;
}
