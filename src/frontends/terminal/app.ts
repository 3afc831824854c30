import { confirm } from './commands/guards.ts';
import { announceTasks } from './commands/tasks.ts';
import { withCheckout } from '../../runtime/index.ts';
import { needsSetup } from '../../runtime/model-choice.ts';
import { type ChatOptions, chosenChat, limitsOf } from '../cli/chat-options.ts';
import { Chat, type TerminalOptions } from './chat.ts';
import { chooseModel } from './commands/model.ts';
import { Controls } from './controls.ts';
import { welcome } from './render/guards.ts';
import { remark } from './render/items.ts';
import type { Stage } from './ui/stage.ts';

/** Runs until the user leaves, or `signal` fires. A failure of the start is thrown; later ones are shown. */
export function runApp(
  stage: Stage,
  { settings, options, prompt }: TerminalOptions,
  signal: AbortSignal,
): Promise<void> {
  return withCheckout(settings, async (checkout) => {
    const chat = new Chat(stage, checkout);
    const controls = new Controls(chat, limitsOf(options));
    const leave = (): void => controls.exit();
    signal.addEventListener('abort', leave);
    process.stdin.once('end', leave).on('error', leave);
    const started = chat.work.run('Starting', (stopped) =>
      start(chat, options, stopped).catch((error: unknown) => {
        leave();
        throw error;
      }),
    );
    if (prompt.trim() !== '') controls.send({ kind: 'prompt', text: prompt });
    stage.begin(controls);
    if (signal.aborted) leave();
    await started;
    await controls.exited.finally(announceTasks(chat));
    await Promise.all([chat.work.finished(), chat.live.stop()]);
    chat.printer.finish();
    if (chat.live.id !== undefined) chat.printer.say(remark(`To go on: paddock --resume ${chat.live.id}`));
  });
}

async function start(chat: Chat, options: ChatOptions, signal: AbortSignal): Promise<void> {
  const id = chosenChat(chat.checkout, options);
  const lacksModel = needsSetup(chat.settings);
  await (id === undefined || lacksModel ? chat.tryConfinement() : chat.resume(id, options.mode));
  chat.printer.say(welcome(chat));
  if (lacksModel) {
    chat.printer.say(remark('Paddock needs a model. With no server and no key, `paddock models` gets a local one.'));
    await chooseModel(chat, signal).catch((error: unknown) => signal.aborted || chat.report(error));
    if (!signal.aborted && !needsSetup(chat.settings)) {
      await offerImport(chat, signal).catch((error: unknown) => signal.aborted || chat.report(error));
    }
    if (id !== undefined && !signal.aborted) await chat.resume(id, options.mode);
  }
  if (chat.live.id !== undefined) chat.showResumed();
}

async function offerImport(chat: Chat, signal: AbortSignal): Promise<void> {
  const { planImport } = await import('../../runtime/import/index.ts');
  const plan = planImport(chat.settings);
  if (plan.taken.length === 0) return;
  if (!(await confirm('From Claude Code and Codex, Paddock can take', plan.taken, 'Import them', { chat, signal }))) {
    return chat.printer.say(remark('`paddock import` does that later.'));
  }
  chat.printer.say(remark(`${plan.apply()} \`paddock import\` lists what was left out.`));
}
