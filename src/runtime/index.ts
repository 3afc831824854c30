import type { Environment } from '../config/folders.ts';
import type { LiveSettings } from '../config/live-settings.ts';
import { projectFolder } from '../security/protection/git-layout.ts';
import { storeOf } from '../store/index.ts';
import { openCore } from '../store/open.ts';
import type { Store } from '../store/store-types.ts';
import type { LiveChat } from './chat/live-chat.ts';
import { Checkout } from './checkout.ts';
import { storeOptions } from './store.ts';

/** One repository with all its worktrees, or one folder without git. Its checkouts share their steering flags. */
interface Project {
  readonly folder: string;
  readonly checkouts: Map<string, Checkout>;
}

/** Owns the store, and through its projects every checkout, live chat, connection and process of this program. */
export class Runtime {
  readonly store: Store;
  readonly #projects = new Map<string, Project>();

  constructor(environment: Environment = process.env) {
    this.store = storeOf(openCore(storeOptions(environment)));
  }

  get checkouts(): Checkout[] {
    return [...this.#projects.values()].flatMap((project) => [...project.checkouts.values()]);
  }

  get chats(): LiveChat[] {
    return this.checkouts.flatMap((checkout) => [...checkout.chats]);
  }

  /** The checkout of the settings' workspace. One that is open already keeps its own settings. */
  checkout(settings: LiveSettings): Checkout {
    const { workspace, folders, task } = settings.last.scope;
    const folder = task?.project ?? projectFolder(workspace, folders.home);
    const project = this.#projects.get(folder) ?? { folder, checkouts: new Map<string, Checkout>() };
    const checkout = project.checkouts.get(workspace) ?? new Checkout(this.store, project.folder, settings);
    this.#projects.set(folder, project);
    project.checkouts.set(workspace, checkout);
    return checkout;
  }

  /** Stops every turn and process, and closes the store. */
  async close(): Promise<void> {
    const endings = await Promise.allSettled(this.checkouts.map((checkout) => checkout.close()));
    this.store.close();
    for (const ending of endings) if (ending.status === 'rejected') throw ending.reason;
  }
}

/** Opens the runtime for the length of one piece of work. */
export async function withRuntime<T>(use: (runtime: Runtime) => T | Promise<T>, environment?: Environment): Promise<T> {
  const runtime = new Runtime(environment);
  try {
    return await use(runtime);
  } finally {
    await runtime.close();
  }
}

export function withCheckout<T>(settings: LiveSettings, use: (checkout: Checkout) => T | Promise<T>): Promise<T> {
  return withRuntime((runtime) => use(runtime.checkout(settings)), settings.last.environment);
}
