import fs from 'node:fs';
import { type Command, Option } from 'commander';
import { EXIT, PaddockError, UsageError, messageOf } from '../../../base/errors.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import { FINDING_TYPES, type Finding, type FindingType, type Source, findingsIn } from '../../../runtime/findings.ts';
import { standaloneRedactor } from '../../../runtime/redaction.ts';
import { inform, print, printJson } from '../output.ts';
import { additionsIn, readFile, readStandardInput } from '../scanning/sources.ts';
import { filesBelow } from '../scanning/walk.ts';

interface ScanOptions {
  readonly diff?: boolean;
  readonly ignore: boolean;
  readonly only?: FindingType;
  readonly json?: boolean;
}

/** What was not scanned. */
interface Omissions {
  binary: number;
  readonly unreadable: string[];
}

const EXAMPLES = `
Exits 4 when it finds something. Examples:
  paddock scan src README.md
  git diff --cached --no-color --no-ext-diff | paddock scan --diff`;

export function define(command: Command): void {
  command
    .argument('[path...]', 'files and folders, or - for standard input (default: the current folder)')
    .option('--diff', 'scan the lines that a unified diff on standard input adds')
    .option('--no-ignore', 'in folders, also scan what .gitignore excludes')
    .addOption(new Option('--only <type>', 'run one scanner').choices(FINDING_TYPES))
    .option('--json', 'print a finding a line, as JSON')
    .addHelpText('after', EXAMPLES)
    .action(scan);
}

async function scan(paths: readonly string[], options: ScanOptions): Promise<void> {
  checkPaths(paths, options);
  const redactor = standaloneRedactor();
  const omissions: Omissions = { binary: 0, unreadable: [] };
  const scanned = new Set<string>();
  let count = 0;
  for await (const source of sourcesOf(paths.length > 0 ? paths : ['.'], options, omissions)) {
    scanned.add(source.path);
    for (const finding of findingsIn(source, redactor, options.only)) {
      // Set at once, in case the reader leaves after the first line.
      process.exitCode = EXIT.found;
      count++;
      if (options.json) printJson(finding);
      else print(describe(finding));
    }
  }
  const binary = omissions.binary > 0 ? `; ${counted(omissions.binary, 'binary file')} passed over` : '';
  if (!options.json) inform(`${counted(count, 'finding')} in ${counted(scanned.size, 'file')}${binary}`);
  for (const problem of omissions.unreadable) inform(redactor.text(oneLine(problem)));
  if (omissions.unreadable.length > 0) {
    throw new PaddockError('unreadable', `${counted(omissions.unreadable.length, 'path')} could not be scanned`, {
      hint: 'make them readable, or list them in .gitignore',
      exitCode: count > 0 ? EXIT.found : EXIT.failed,
    });
  }
}

function checkPaths(paths: readonly string[], { diff }: ScanOptions): void {
  const named = paths.filter((name) => name !== '-');
  if (diff && named.length > 0) throw new UsageError('--diff takes no path', 'pipe the diff to standard input');
  const missing = named.find((name) => !fs.existsSync(name));
  if (missing !== undefined) throw new UsageError(`${oneLine(missing)} does not exist`, 'name files or folders, or -');
}

async function* sourcesOf(
  paths: readonly string[],
  options: ScanOptions,
  omissions: Omissions,
): AsyncGenerator<Source> {
  if (options.diff) return yield* await additionsIn(await readStandardInput());
  for (const name of new Set(paths)) {
    if (name === '-') yield { path: name, text: await readStandardInput() };
    else yield* filesAt(name, options, omissions);
  }
}

function* filesAt(name: string, { ignore }: ScanOptions, omissions: Omissions): Generator<Source> {
  const onUnreadable = (target: string, error: unknown): void => {
    omissions.unreadable.push(`${target}: ${messageOf(error)}`);
  };
  const files = fs.statSync(name).isDirectory() ? filesBelow(name, { obeyGitignore: ignore, onUnreadable }) : [name];
  for (const file of files) {
    try {
      const source = readFile(file);
      if (source) yield source;
      else omissions.binary++;
    } catch (error) {
      onUnreadable(file, error);
    }
  }
}

function describe({ path, line, type, rule, reason }: Finding): string {
  return `${oneLine(path)}:${line}: ${type} (${rule})${reason ? `: ${reason}` : ''}`;
}
