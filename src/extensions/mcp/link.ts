import type { Transport } from '@modelcontextprotocol/client';
import type { Settings } from '../../config/settings.ts';
import type { Protection } from '../../security/protection/protection-types.ts';
import type { Redactor } from '../../security/secrets/redactor-types.ts';
import type { Store } from '../../store/store-types.ts';

/** What servers need of the chat, or of the command, that starts them. */
export interface Surroundings {
  readonly settings: Settings;
  readonly store: Store;
  readonly redactor: Redactor;
  readonly protection: Protection;
  readonly isPlanning: () => boolean;
  /** It redacts the message. */
  readonly warn: (message: string) => void;
}

/** One connection to a server, by either transport. */
export interface Link {
  readonly transport: Transport;
  /** Whether it is confined, and was granted a write in the workspace. Plan mode withholds that. */
  readonly hasWorkspaceGrant: boolean;
  /** What the server last wrote to standard error, redacted. */
  lastWords(): string;
  /** Call it before a tool runs. What it gives ends the watch, and tells what the sandbox put right meanwhile. */
  watch(): () => Promise<string[]>;
  /** Settles once nothing of the server is left. */
  close(): Promise<void>;
}
