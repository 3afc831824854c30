import type { ChatEntry, ChatWriter, Store } from '../../store/store-types.ts';
import type { PlaceholderRecord } from '../secrets/redactor-types.ts';

interface SeenFile {
  readonly file: string;
  /** Absent when the file is no longer known as a whole. */
  readonly hash?: string;
}

/** What the guards keep with a chat, so that its placeholders and checked writes outlive a resume. */
export class ChatMemory {
  readonly placeholders: PlaceholderRecord[] = [];
  readonly hashes = new Map<string, string | undefined>();
  readonly #store: Store;
  readonly #chat: ChatWriter;
  #unsaved: ChatEntry[] = [];
  readonly #postponed: (() => void)[] = [];

  constructor(store: Store, chat: ChatWriter, entries: Iterable<ChatEntry>) {
    this.#store = store;
    this.#chat = chat;
    for (const { kind, body } of entries) {
      if (kind === 'placeholder') this.placeholders.push(body as PlaceholderRecord);
      if (kind === 'file_hash') this.hashes.set((body as SeenFile).file, (body as SeenFile).hash);
    }
  }

  notePlaceholder(record: PlaceholderRecord): void {
    this.#unsaved.push({ kind: 'placeholder', body: record });
  }

  noteHash(file: string, hash: string | undefined): void {
    this.#unsaved.push({ kind: 'file_hash', body: { file, hash } });
  }

  /** Makes `writes` the first part of the next commit. */
  postpone(writes: () => void): void {
    this.#postponed.push(writes);
  }

  /** Commits `writes` together with what was noted, so that no stored text holds a placeholder without its value. */
  commit(writes: () => void): void {
    // Taken first, since `writes` may commit too.
    const postponed = this.#postponed.splice(0);
    try {
      this.#store.batch(() => {
        for (const earlier of postponed) earlier();
        writes();
        for (const entry of this.#unsaved) this.#chat.append(entry);
      });
    } catch (error) {
      this.#postponed.unshift(...postponed);
      throw error;
    }
    this.#unsaved = [];
  }
}
