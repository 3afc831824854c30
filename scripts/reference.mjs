// `npm run reference` writes docs/reference.md from the source. With `--check`, it fails if that page is out of date.
import fs from 'node:fs';
import { Command } from 'commander';
import * as z from 'zod';
import { importSource } from './lib/bundling.mjs';
import { fail, inProject } from './lib/project.mjs';

const { COMMANDS, BUILT_IN_TOOLS, DELEGATE, askUser, loadCommand, settingsSchemas } = await importSource(
  'scripts/lib/reference-sources.mjs',
);

const code = (text) => `\`${text}\``;
const listed = (names) => names.map(code).join(', ');
const sentence = (text) => text[0].toUpperCase() + text.slice(1);
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
const table = (head, rows) => [row(head), `|${'---|'.repeat(head.length)}`, ...rows.map(row)].join('\n');

async function commandOf(name) {
  const command = new Command(name).description(COMMANDS[name]);
  (await loadCommand(name)).define(command);
  return command;
}

function commandRow(command) {
  const below = command
    .createHelp()
    .visibleCommands(command)
    .map((each) => each.name())
    .filter((name) => name !== 'help');
  return [code(`paddock ${command.name()}`), command.description() + (below.length > 0 ? `: ${listed(below)}` : '')];
}

function optionRow({ flags, description, argChoices }) {
  return [code(flags), sentence(description) + (argChoices ? `: ${listed(argChoices)}` : '')];
}

function settingRow([key, { description, enum: choices, properties = {} }]) {
  const parts = choices ?? Object.keys(properties);
  return [code(key), description + (parts.length > 0 ? ` (${listed(parts)})` : '')];
}

function fieldsOf(schema) {
  const { properties = {}, required = [] } = schema ? z.toJSONSchema(schema, { io: 'input' }) : {};
  return listed(Object.keys(properties).map((name) => (required.includes(name) ? name : `${name}?`)));
}

const toolRow = ({ name, input, output }) => [code(name), fieldsOf(input), fieldsOf(output)];
const commands = await Promise.all(Object.keys(COMMANDS).map(commandOf));
const page = `<!-- Written by \`npm run reference\`. -->
# Reference

## Commands

\`paddock COMMAND --help\` gives a command's own options. Results go to standard output, and all else to standard error.

${table(['Command', 'Does'], commands.map(commandRow))}

## Options of \`run\`

\`chat\`, \`task start\`, \`web\` and \`acp\` take most of these too.

${table(['Option', 'Meaning'], commands.find((command) => command.name() === 'run').options.map(optionRow))}

## Settings

These are the keys of a [settings file](settings.md).

${table(['Key', 'Meaning'], Object.entries(z.toJSONSchema(settingsSchemas().settings, { io: 'input' }).properties).map(settingRow))}

## Tools

A \`?\` marks what may be absent. The last two [tools](tools.md) are the agent's alone.

${table(['Tool', 'Arguments', 'Structured result'], [...BUILT_IN_TOOLS, DELEGATE, askUser].map(toolRow))}
`;

const file = inProject('docs/reference.md');
if (!process.argv.includes('--check')) fs.writeFileSync(file, page);
else if (fs.readFileSync(file, 'utf8') !== page) fail('docs/reference.md is out of date', 'run `npm run reference`');
