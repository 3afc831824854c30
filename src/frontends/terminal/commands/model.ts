import { PROVIDERS } from '../../../protocol/providers.ts';
import { type ModelChoice, type ModelSource, describeModel } from '../../../protocol/model-choice.ts';
import { modelSettingsFor, shownModel } from '../../../runtime/model-choice.ts';
import { adoptModel, modelSources } from '../../../runtime/setup.ts';
import type { Chat } from '../chat.ts';
import { remark } from '../render/items.ts';
import { type Choice, Menu } from '../ui/menu.ts';
import { TextField } from '../ui/text-field.ts';
import type { SlashCommand } from './command.ts';

import { currentModels } from '../../../runtime/catalogue.ts';

const ADDRESS_HELP = 'such as http://127.0.0.1:8080/v1';
const ANOTHER_NAME = '';
const ANOTHER_SERVER: ModelSource = {
  name: 'Another server',
  provider: 'openai-compatible',
  models: [],
  isReady: false,
};

export const model: SlashCommand = {
  name: 'model',
  summary: 'Choose the default model; /model [PROVIDER] NAME switches this chat',
  async run({ chat, argument, signal }) {
    const [first = '', second] = argument.split(/\s+/);
    const other = PROVIDERS.find((name) => name === first);
    const { provider, baseUrl } = other ? { provider: other, baseUrl: undefined } : shownModel(chat.settings.model);
    const name = other ? (second ?? currentModels(other)[0]?.name) : argument;
    if (!name || provider === undefined) return chooseModel(chat, signal);
    await chat.live.setModel(modelSettingsFor(chat.settings.model, { provider, baseUrl, model: name }));
    chat.printer.say(remark(`The model is now ${name}.`));
  },
};

/** Leads to a model that answers, and saves it. After a failure it asks again, until the user backs out. */
export async function chooseModel(chat: Chat, signal: AbortSignal): Promise<void> {
  const { stage, settings, actor, work } = chat;
  const { store } = chat.checkout;
  work.describe('Looking for models');
  const sources = [...(await modelSources(settings, store)), ANOTHER_SERVER];
  const choices = sources.map((source) => ({ label: source.name, detail: stateOf(source), value: source }));
  for (let source; (source = await stage.show(new Menu('Where is your model?', choices), signal));) {
    const answers = await askDetails(source, chat, signal);
    if (!answers) continue;
    const { choice, key } = answers;
    try {
      work.describe(`Trying ${choice.model}`);
      await adoptModel(choice, key, { settings, store, actor, signal });
      await chat.live.setModel({ ...modelSettingsFor(settings.model, choice), addressFromWorkspace: false });
      return chat.printer.say(remark(`${choice.model} answers, and is your default now. /model changes it.`));
    } catch (error) {
      signal.throwIfAborted();
      chat.report(error, key);
    }
  }
}

function stateOf(source: ModelSource): string {
  if (source === ANOTHER_SERVER) return 'any OpenAI-compatible address';
  if (source.isReady) return ['ready', source.baseUrl].filter(Boolean).join(' at ');
  return source.baseUrl === undefined ? 'needs a key' : `lists no model at ${source.baseUrl}`;
}

async function askDetails(
  source: ModelSource,
  { stage }: Chat,
  signal: AbortSignal,
): Promise<{ choice: ModelChoice; key?: string } | undefined> {
  const field = (title: string, help: string, isSecret = false): Promise<string | undefined> =>
    stage.show(new TextField(title, { help, isSecret }), signal);
  const isAnother = source === ANOTHER_SERVER;
  let baseUrl = isAnother ? await field("The server's address", ADDRESS_HELP) : source.baseUrl;
  while (baseUrl && !/^https?:\/\//.test(baseUrl)) {
    baseUrl = await field('An address starts with http:// or https://', ADDRESS_HELP);
  }
  if (isAnother && !baseUrl) return undefined;

  const names: Choice<string>[] = (source.details ?? source.models.map((name) => ({ name }))).map((listed) => ({
    label: listed.name,
    detail: describeModel(listed),
    value: listed.name,
  }));
  const menu = new Menu('Which model?', [...names, { label: 'Another name…', value: ANOTHER_NAME }], {
    isSearchable: true,
    escape: 'back',
  });
  const listed = names.length > 0 ? await stage.show(menu, signal) : ANOTHER_NAME;
  const name = listed === ANOTHER_NAME ? await field("The model's name", 'as the server knows it') : listed;
  if (!name) return undefined;

  const help = isAnother ? 'kept encrypted; leave it empty for none' : 'kept encrypted';
  const key = source.isReady ? '' : await field('Your API key', help, true);
  if (key === undefined) return undefined;
  return { choice: { provider: source.provider, baseUrl, model: name }, key: key || undefined };
}
