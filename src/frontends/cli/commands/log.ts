import fs from 'node:fs';
import v8 from 'node:v8';
import { type Command, Option } from 'commander';
import { EXIT, UsageError } from '../../../base/errors.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { decodeText } from '../../../base/text.ts';
import { counted } from '../../../base/wording.ts';
import { findChat } from '../../../runtime/history.ts';
import { exportTimeline, takeAnchor, verifyExport } from '../../../runtime/maintenance.ts';
import { withStore } from '../../../runtime/store.ts';
import type { Store, TimelineQuery, Verification } from '../../../store/store-types.ts';
import { wholeNumber } from '../access-options.ts';
import { momentAgo } from '../history/arguments.ts';
import { tellStory } from '../history/story.ts';
import { inform, outputBacklog, print, printJson } from '../output.ts';

const KINDS =
  'prompt call decision approval result end host hook secret flag undo redo sign_in note alarm outage'.split(' ');

interface ShowOptions extends TimelineQuery {
  readonly kind?: string[];
  readonly json?: boolean;
}

interface VerifyOptions {
  readonly anchor?: string;
  readonly export?: string;
  readonly publicKey?: string;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .command('show', { isDefault: true })
    .description('Tell what happened (the default)')
    .option('--chat <id>', 'only this chat')
    .option('--search <text>', 'only records that hold this text')
    .addOption(new Option('--kind <kind...>', 'only these kinds of record').choices(KINDS))
    .option('--since <age>', 'only the last 12h, 30d, 8w and so on', momentAgo)
    .option('--before <number>', 'only records before this one', wholeNumber(1))
    .option('--limit <count>', 'the latest this many', wholeNumber(1), 100)
    .action(show);
  command
    .command('verify')
    .description('Check that nothing was changed or removed; exits 4 otherwise')
    .option('--anchor <file>', 'also require the record that this anchor names')
    .option('--export <file>', 'check an export, not the database')
    .option('--public-key <key>', "the key that must have signed the export (default: this database's)")
    .action(verify);
  command
    .command('anchor')
    .description('Print the signed head, for keeping elsewhere')
    .action(() => withStore((_, core) => printJson(takeAnchor(core))));
  command
    .command('export')
    .description('Print the whole timeline, decrypted and signed, as JSON Lines')
    .action(() => inFlatMemory(() => withStore((_, core) => exportTimeline(core, printAtReadersPace))));
  for (const subcommand of command.commands) subcommand.option('--json', 'print JSON');
}

async function show(options: ShowOptions): Promise<void> {
  const { records, next } = await withStore((store) =>
    store.timeline.read({ ...options, kinds: options.kind, chat: wholeChatId(store, options.chat) }),
  );
  const oldestFirst = records.toReversed();
  if (next !== undefined) inform(`There are earlier records: add --before ${next}, or raise --limit.`);
  if (options.json) return oldestFirst.forEach((record) => printJson(record));
  if (records.length === 0) inform('No records.');
  const mayLackResults = Boolean(options.search ?? options.before) || options.kind?.includes('result') === false;
  for (const line of tellStory(oldestFirst, mayLackResults)) print(line);
}

/** A deleted chat still has records, which its whole id finds. */
function wholeChatId(store: Store, id: string | undefined): string | undefined {
  if (id === undefined || /^[0-9a-f]{16}$/.test(id)) return id;
  return findChat(store, id).id;
}

async function verify(options: VerifyOptions): Promise<void> {
  const { ok, records, problems, notes, ...rest } = await inFlatMemory(() => verificationFor(options));
  if (!ok) process.exitCode = EXIT.found;
  if (options.json) return printJson({ ok, records, problems, notes, ...rest });
  const subject = options.export === undefined ? 'The timeline' : 'The export';
  const anchored = options.anchor === undefined ? '' : ", the anchor's among them";
  print(ok ? `${subject} is intact: ${counted(records, 'record')}${anchored}.` : `${subject} was altered:`);
  for (const problem of problems) print(`  ${oneLine(problem)}`);
  for (const note of notes) print(`Note: ${oneLine(note)}.`);
}

/** A long pass keeps only a page of records, but V8 would take it as a reason to enlarge its young heap again and again. */
async function inFlatMemory<T>(pass: () => Promise<T>): Promise<T> {
  v8.setFlagsFromString('--semi-space-growth-factor=1');
  try {
    return await pass();
  } finally {
    // Compiled code is cached only for the default flags.
    v8.setFlagsFromString('--semi-space-growth-factor=2');
  }
}

async function verificationFor(options: VerifyOptions): Promise<Verification> {
  const anchor = options.anchor === undefined ? undefined : decodeText(fs.readFileSync(existing(options.anchor)));
  if (options.export !== undefined) {
    const publicKey = options.publicKey ?? (await withStore((_, core) => core.keyring.publicKey));
    return verifyExport(chunksOf(existing(options.export)), publicKey, anchor);
  }
  if (options.publicKey !== undefined) throw new UsageError('--public-key is for an export', 'add --export FILE');
  return withStore((store) => store.timeline.verify(anchor));
}

async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  yield* fs.createReadStream(file);
}

function existing(file: string): string {
  if (fs.statSync(file, { throwIfNoEntry: false })?.isDirectory() === false) return file;
  throw new UsageError(`there is no file ${file}`, 'check the path');
}

async function printAtReadersPace(line: string): Promise<void> {
  print(line);
  await outputBacklog();
}
