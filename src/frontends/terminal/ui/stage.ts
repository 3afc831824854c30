import { isKeyRelease, matchesKey } from '@earendil-works/pi-tui/dist/keys.js';
import { Composer } from './composer.ts';
import type { Block } from './layout.ts';
import { Screen } from './screen.ts';

/** Between two frames that no key asked for. */
const FRAME_MS = 33;

/** Takes the editor's place and the keys, until it has a result. */
export interface Dialog<Result> {
  readonly isPage?: boolean;
  render(width: number, height: number): readonly string[];
  /** `finish` without a result means that the user backed out. */
  handle(key: string, finish: (result?: Result) => void): void;
}

/** What the stage shows around the editor, and who hears the keys first. */
export interface Play {
  /** Called before each frame, to print what has become final. */
  settle(): void;
  above(width: number, isAsking: boolean): readonly string[];
  below(width: number): readonly string[];
  /** True when it has used the key. */
  handle(key: string): boolean;
  submit(text: string): void;
}

interface OpenDialog extends Omit<Dialog<never>, 'handle'> {
  handle(key: string): void;
}

/** The editor, the dialogs that stand in for it, and when to draw. It knows nothing of chats. */
export class Stage {
  readonly screen = new Screen(
    (data) => this.#receive(data),
    () => this.#drawSoon(),
  );
  readonly composer = new Composer({ terminal: this.screen.terminal, requestRender: () => this.#drawSoon() }, (text) =>
    this.#play?.submit(text),
  );
  lastKeyAt = -Infinity;
  readonly #dialogs: OpenDialog[] = [];
  readonly #keys: string[] = [];
  #isPausing = false;
  #play: Play | undefined;
  #finished: Block[] = [];
  #timer: NodeJS.Timeout | undefined;
  #immediate: NodeJS.Immediate | undefined;

  constructor() {
    this.screen.start();
    this.#draw();
  }

  /** Whether the user is in the middle of a message or a dialog. */
  get isInUse(): boolean {
    return !this.composer.isEmpty || this.#dialogs.length > 0;
  }

  begin(play: Play): void {
    this.#play = play;
    this.#takeKeys();
    this.#drawSoon();
  }

  /** Adds to the scrollback. */
  print(block: Block): void {
    this.#finished.push(block);
    this.refresh();
  }

  refresh(): void {
    this.#timer ??= setTimeout(() => this.#draw(), FRAME_MS).unref();
  }

  /** Resolves to nothing when the user backs out, or `signal` fires. */
  show<Result>(dialog: Dialog<Result>, signal?: AbortSignal): Promise<Result | undefined> {
    if (signal?.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const finish = (result?: Result): void => {
        signal?.removeEventListener('abort', withdraw);
        this.#dialogs.splice(this.#dialogs.indexOf(open), 1);
        this.#drawSoon();
        resolve(result);
      };
      const withdraw = (): void => finish();
      const open: OpenDialog = {
        isPage: dialog.isPage,
        render: (width, height) => dialog.render(width, height),
        handle: (key) => (isCancel(key) ? finish() : dialog.handle(key, finish)),
      };
      signal?.addEventListener('abort', withdraw);
      this.#dialogs.push(open);
      this.#drawSoon();
    });
  }

  async close(): Promise<void> {
    this.#dialogs.length = 0;
    this.#draw();
    this.#play = undefined;
    await this.screen.close();
  }

  #receive(key: string): void {
    if (isKeyRelease(key)) return;
    this.lastKeyAt = performance.now();
    this.#keys.push(key);
    this.#takeKeys();
  }

  /** Keys can come in a burst, and each must meet the dialog or the list that the one before it brought up. */
  #takeKeys(): void {
    for (let key; !this.#isPausing && (key = this.#keys[0]) !== undefined;) {
      // Until the chat is there, only text is taken.
      if (!this.#play && key < ' ') return;
      this.#keys.shift();
      const mayOpenSomething = key < ' ' || this.#dialogs.length > 0 || this.composer.isShowingAutocomplete();
      this.#handle(key);
      this.#drawSoon();
      if (mayOpenSomething) this.#pause();
    }
  }

  #pause(): void {
    this.#isPausing = true;
    setImmediate(() => {
      this.#isPausing = false;
      this.#takeKeys();
    });
  }

  #handle(key: string): void {
    const dialog = this.#dialogs.at(-1);
    if (matchesKey(key, 'ctrl+z')) this.#suspend();
    else if (dialog) dialog.handle(key);
    else if (!this.#play?.handle(key)) this.composer.handleInput(key);
  }

  #suspend(): void {
    if (process.platform === 'win32') return;
    this.screen.stop();
    // The whole job, as the terminal itself would stop it. The call returns when the shell resumes it.
    process.kill(0, 'SIGTSTP');
    this.screen.start();
  }

  #drawSoon(): void {
    this.#immediate ??= setImmediate(() => this.#draw());
  }

  #draw(): void {
    const { width, height } = this.screen;
    const dialog = this.#dialogs.at(-1);
    this.#play?.settle();
    clearTimeout(this.#timer);
    clearImmediate(this.#immediate);
    this.#timer = this.#immediate = undefined;
    if (dialog?.isPage) return this.screen.draw({ finished: [], live: dialog.render(width, height), isPage: true });

    const finished = this.#finished.flatMap((block) => block(width));
    this.#finished = [];
    const input = dialog ? dialog.render(width, height) : this.composer.render(width);
    const below = dialog || this.composer.isShowingAutocomplete() ? [] : (this.#play?.below(width) ?? []);
    const room = Math.max(0, height - input.length - below.length);
    const above = room > 0 ? (this.#play?.above(width, dialog !== undefined) ?? []).slice(-room) : [];
    this.screen.draw({ finished, live: [...above, ...input, ...below], isPage: false });
  }
}

function isCancel(key: string): boolean {
  return matchesKey(key, 'escape') || matchesKey(key, 'ctrl+c');
}
