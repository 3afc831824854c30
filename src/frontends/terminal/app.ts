import { latestChat } from '../../agent/index.ts';
import { needsSetup } from '../../runtime/setup.ts';
import { openStore } from '../../store/index.ts';
import { Chat, type Launch } from './chat.ts';
import { chooseModel } from './commands/model.ts';
import { Controls } from './controls.ts';
import { welcome } from './render/guards.ts';
import { remark } from './render/items.ts';
import type { Stage } from './ui/stage.ts';

/** Runs until the user leaves, or `signal` fires. A failure of the start is thrown; later ones are shown. */
export async function runApp(stage: Stage, launch: Launch, signal: AbortSignal): Promise<void> {
  const { scope, environment } = launch.settings;
  const store = await openStore({ folders: scope.folders, environment });
  const chat = new Chat(stage, store, launch);
  try {
    const controls = new Controls(chat);
    const leave = (): void => controls.exit();
    signal.addEventListener('abort', leave);
    process.stdin.once('end', leave).on('error', leave);
    const started = chat.work.run('Starting', (stopped) => start(chat, launch, stopped));
    if (launch.prompt.trim() !== '') controls.enqueue({ text: launch.prompt, isCommand: false });
    stage.begin(controls);
    if (signal.aborted) leave();
    await started;
    controls.goOn();
    await controls.exited;
    await chat.work.finished();
    chat.printer.finish();
    if (chat.session) chat.printer.say(remark(`To go on: paddock --resume ${chat.session.id}`));
  } finally {
    await chat.close().finally(() => store.close());
  }
}

async function start(chat: Chat, { options }: Launch, signal: AbortSignal): Promise<void> {
  const id = options.continue ? latestChat(chat.store, chat.settings.scope.workspace) : options.resume;
  const lacksModel = needsSetup(chat.settings);
  await (id === undefined || lacksModel ? chat.tryConfinement() : chat.resume(id));
  chat.printer.say(welcome(chat));
  if (lacksModel) {
    chat.printer.say(remark('Paddock needs a model. With no server and no key, `paddock models` gets a local one.'));
    await chooseModel(chat, signal).catch((error: unknown) => signal.aborted || chat.report(error));
    if (id !== undefined && !signal.aborted) await chat.resume(id);
  }
  chat.printStoredChat();
}
