import type { Session } from '../../agent/session.ts';
import type { ModelSettings } from '../../config/model-settings.ts';
import type { Settings } from '../../config/settings.ts';
import type { ChatDetails, ChatEntry, ChatWriter } from '../../store/store-types.ts';
import type { SessionOptions } from '../open-session.ts';

/** What a lease needs of its chat. */
export interface LeaseOptions extends Pick<
  SessionOptions,
  'store' | 'flags' | 'settings' | 'onNotice' | 'onProcesses' | 'canAsk'
> {
  /** Absent for a chat that is to be made. */
  readonly id: string | undefined;
  readonly details: ChatDetails;
  readonly model: ModelSettings;
  readonly onProgress: (message: string) => void;
}

/** A chat while this program holds it: its lock, its model's connection, its sandbox and its processes. */
export class Lease {
  readonly writer: ChatWriter;
  readonly session: Session;
  readonly #options: LeaseOptions;
  readonly #built: string;
  #model: ModelSettings;

  /** Throws `chat_busy` while another program holds the chat. */
  static async take(options: LeaseOptions): Promise<{ lease: Lease; entries: readonly ChatEntry[] }> {
    const { beginConnecting, openSession } = await import('../open-session.ts');
    const { id, store, settings } = options;
    // First, so that a wrong choice of model leaves no empty chat behind.
    const { model, ready } = await beginConnecting(settings.current(), store, options.model, options.onProgress);
    let chat: ChatWriter | undefined;
    try {
      chat = id === undefined ? store.chats.create(options.details) : store.chats.open(id);
      const entries = id === undefined ? [] : [...store.chats.entries(id)];
      const [session] = await Promise.all([openSession({ ...options, chat, model, entries }), ready]);
      return { lease: new Lease(chat, session, options), entries };
    } catch (error) {
      chat?.release();
      if (chat && id === undefined) store.chats.delete(chat.id);
      await model.close();
      throw error;
    }
  }

  private constructor(writer: ChatWriter, session: Session, options: LeaseOptions) {
    this.writer = writer;
    this.session = session;
    this.#options = options;
    this.#built = builtFrom(options.settings.last);
    this.#model = options.model;
  }

  /** Whether a setting has changed that the guards take only when they are built. */
  get isOutdated(): boolean {
    return builtFrom(this.#options.settings.current()) !== this.#built;
  }

  /** Connects to that model, unless it is the present one. */
  async useModel(choice: ModelSettings): Promise<void> {
    if (JSON.stringify(choice) === JSON.stringify(this.#model)) return;
    const { connectModel } = await import('../open-session.ts');
    const { settings, store, onProgress } = this.#options;
    await this.session.setModel(await connectModel(settings.current(), store, choice, onProgress));
    this.#model = choice;
  }

  append(entry: ChatEntry): void {
    this.session.gate.commit(() => this.writer.append(entry));
  }

  async end(): Promise<void> {
    await this.session.close().finally(this.writer.release);
  }
}

function builtFrom({ sandbox, limits, secrets, mcpServers, undo }: Settings): string {
  return JSON.stringify([sandbox, limits, secrets, mcpServers, undo]);
}
