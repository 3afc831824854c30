import { describeModel } from '../../../protocol/model-choice.ts';
import { HOSTED_PROVIDERS, type ProviderName } from '../../../protocol/providers.ts';
import { type Command, Option } from 'commander';
import { CATALOGUE_DATE, currentModels } from '../../../runtime/catalogue.ts';
import { EXIT, PaddockError } from '../../../base/errors.ts';
import { makeVisible } from '../../../base/terminal-text.ts';
import { formatBytes } from '../../../base/wording.ts';
import type { Model } from '../../../models/model-types.ts';
import type { TrialResult } from '../../../models/trial.ts';
import { findFolders } from '../../../runtime/folders.ts';
import {
  RECOMMENDED,
  RECOMMENDED_AS_OF,
  bestFor,
  discoverServers,
  inspectModelFile,
  likelyFits,
  listModels,
  pullModel,
  removeModel,
  requireTools,
  thisMachine,
  tryModel,
  usableBytes,
} from '../../../runtime/local-models.ts';
import { withStore } from '../../../runtime/store.ts';
import { addModelOptions, resolveSettings, type SettingsOptions } from '../access-options.ts';
import { interruptSignal } from '../interrupt.ts';
import { inform, print, printJson } from '../output.ts';

interface Options {
  readonly json?: boolean;
}

const HOSTED_SHOWN = 3;

export function define(command: Command): void {
  command
    .command('list', { isDefault: true })
    .description(
      "List the pulled models, those of servers on this machine, and the providers' current ones (the default)",
    )
    .addOption(
      new Option('--provider <name>', "list all of one hosted provider's current models").choices(HOSTED_PROVIDERS),
    )
    .action(list);
  command
    .command('pull')
    .description('Download a model from Hugging Face, or add a GGUF file')
    .argument('<name>', 'a recommended name, OWNER/REPOSITORY[:QUANTISATION], or a file')
    .action(pull);
  command.command('remove').description('Remove a pulled model').argument('<name>').action(remove);
  command.command('recommend').description('Show good models for this machine').action(recommend);
  addModelOptions(command.command('check'))
    .description('Try whether a model can drive the agent')
    .argument('[name]', 'a local model (default: the model that a chat would use)')
    .action(check);
  for (const subcommand of command.commands) subcommand.option('--json', 'print JSON');
}

async function list({ json, provider: only }: Options & { readonly provider?: ProviderName }): Promise<void> {
  const hosted = (only ? [only] : HOSTED_PROVIDERS).flatMap((provider) =>
    currentModels(provider)
      .slice(0, only || json ? undefined : HOSTED_SHOWN)
      .map((model) => ({ ...model, provider })),
  );
  const hostedRows = hosted.map((model) => [model.name, describeModel(model), `--provider ${model.provider}`]);
  if (only) return json ? printJson(hosted) : printRows(hostedRows);
  const pulled = listModels(findFolders(process.env));
  const served = (await discoverServers()).flatMap(({ name: server, provider, baseUrl, models }) =>
    models.map((name) => ({ name, provider, baseUrl, server })),
  );
  const local = pulled.map(({ name, path, bytes, complete }) => ({ name, provider: 'local', path, bytes, complete }));
  if (json) return printJson([...local, ...served, ...hosted]);
  if (local.length === 0) inform('No model has been pulled. See `paddock models recommend`.');
  printRows([
    ...local.map(({ name, bytes, complete }) => [
      name,
      formatBytes(bytes),
      complete ? '--provider local' : 'incomplete',
    ]),
    ...served.map(({ name, server, provider, baseUrl }) => [
      name,
      server,
      `--provider ${provider} --base-url ${baseUrl}`,
    ]),
    ...hostedRows,
  ]);
  inform(
    `Prices are for a million tokens, as of ${CATALOGUE_DATE}. --provider NAME lists all of a provider's current models.`,
  );
}

async function pull(wanted: string, { json }: Options): Promise<void> {
  const { name, path, bytes } = await pullModel(wanted, {
    environment: process.env,
    folders: findFolders(process.env),
    machine: await thisMachine(resolveSettings({}).last),
    onNotice: inform,
    onProgress: progressPrinter(),
  });
  requireTools(await inspectModelFile(path), name);
  if (json) printJson({ name, path, bytes });
  else print(`${name} is ready: paddock --provider local --model ${name}`);
}

function remove(wanted: string, { json }: Options): void {
  const { name } = removeModel(findFolders(process.env), wanted);
  if (json) printJson({ name });
  else print(`Removed ${name}.`);
}

async function recommend({ json }: Options): Promise<void> {
  const machine = await thisMachine(resolveSettings({}).last);
  const best = bestFor(machine)?.name;
  const models = RECOMMENDED.map((model) => ({ ...model, fits: likelyFits(model.bytes, machine) }));
  if (json) return printJson({ asOf: RECOMMENDED_AS_OF, usableBytes: usableBytes(machine), best, models });
  print(`As of ${RECOMMENDED_AS_OF}, for the ${formatBytes(usableBytes(machine))} that this machine can spare:\n`);
  printRows(models.map(({ name, bytes, note, fits }) => [name, formatBytes(bytes), fits ? note : 'too large here']));
  print(best ? `\nThe best choice here: paddock models pull ${best}` : '\nNone fits; use a hosted model.');
}

async function check(name: string | undefined, options: SettingsOptions & Options): Promise<void> {
  const { connectModel } = await import('../../../runtime/open-session.ts');
  const provider = options.provider ?? (name && !options.baseUrl ? 'local' : undefined);
  const settings = resolveSettings({ ...options, provider, model: name ?? options.model }).last;
  const choice = { ...settings.model, provider: settings.model.provider ?? 'local' };
  await withStore(async (store) => report(await connectModel(settings, store, choice, inform), options));
}

async function report(model: Model, options: Options): Promise<void> {
  const results: TrialResult[] = [];
  const signal = interruptSignal();
  try {
    for await (const result of tryModel(model, signal)) {
      results.push(result);
      if (!options.json) print(`${result.passed ? '✓' : '✗'} ${result.name} (${result.seconds} s): ${result.detail}`);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = EXIT.interrupted;
    return;
  } finally {
    await model.close();
  }
  const canDrive = results.every(({ passed }) => passed);
  if (options.json) printJson({ model: model.name, contextWindow: model.contextWindow, canDrive, results });
  else if (canDrive) print(`${model.name} can drive the agent.`);
  if (canDrive) return;
  const hint = 'choose a stronger one; `paddock models recommend` lists some';
  throw new PaddockError('model_too_weak', `${model.name} cannot be relied on to drive the agent`, { hint });
}

/** A terminal gets one line that changes; a log gets a line for each tenth. */
function progressPrinter(): (file: string, done: number, total: number) => void {
  const steps = process.stderr.isTTY ? 1000 : 10;
  let last = '';
  return (file, done, total) => {
    const step = `${file} ${Math.floor((done / total) * steps)}`;
    if (step === last) return;
    last = step;
    const line = `${file}: ${Math.floor((done / total) * 100)}%, ${formatBytes(done)} of ${formatBytes(total)}`;
    if (process.stderr.isTTY) process.stderr.write(`\x1b[K${makeVisible(line)}${done < total ? '\r' : '\n'}`);
    else inform(line);
  };
}

function printRows(rows: readonly (readonly string[])[]): void {
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  for (const row of rows) {
    print(
      row
        .map((cell, column) => cell.padEnd(widthOf(column)))
        .join('  ')
        .trimEnd(),
    );
  }
}
