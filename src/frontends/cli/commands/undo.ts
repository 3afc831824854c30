import { confirm } from '../confirm.ts';
import { type Command, Option } from 'commander';
import { PaddockError, UsageError } from '../../../base/errors.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import { localActor } from '../../../runtime/history.ts';
import { localTime } from '../history/story.ts';
import { inform, print, printJson } from '../output.ts';
import { conclude, describeRestore, shortId } from '../undo/report.ts';
import { type CommonOptions, withUndo } from '../undo/session.ts';
import { workspaceOption } from '../workspace-option.ts';

const MARKS = { no: '', partly: ', partly undone', yes: ', undone' } as const;

interface Options extends CommonOptions {
  readonly force?: boolean;
  readonly dryRun?: boolean;
  readonly turn?: string;
  readonly rewind?: string;
  readonly list?: boolean;
  readonly yes?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[path...]', 'only these files and folders, relative to the workspace')
    .addOption(workspaceOption())
    .option('--force', 'also revert conflicts, and changes that may be yours')
    .option('--yes', "take commits back without a question, where Paddock cannot prove that they are the turn's")
    .option('--dry-run', 'only say what would happen')
    .option('--turn <id>', 'undo this turn rather than the last; the start of an id is enough')
    .addOption(new Option('--rewind <id>', 'undo this turn and every later one').conflicts('turn'))
    .addOption(new Option('--list', 'list the turns that changed files').conflicts(['force', 'turn', 'rewind']))
    .option('--json', 'print JSON')
    .action((paths: string[], options: Options) => (options.list ? list(options) : revert(paths, options)));
}

async function revert(paths: readonly string[], options: Options): Promise<void> {
  const { force, dryRun, turn, rewind } = options;
  // An unset shell variable must not stand for the whole workspace.
  if (paths.includes('')) throw new UsageError('a path is empty', 'name a file or a folder');
  const files = paths.length > 0 ? paths : undefined;
  const choice = { force, dryRun, files, turn: rewind ?? turn, rewind: rewind !== undefined };
  const attempt = { ...options, files, kind: 'undo' } as const;
  const report = await withUndo(options, async (undo) => {
    const preview = dryRun || options.yes ? undefined : await undo.undo(localActor(), { ...choice, dryRun: true });
    if (preview?.outcome !== 'done' || !preview.isGitByTime) return undo.undo(localActor(), choice);
    describeRestore(preview, { ...attempt, dryRun: true }).forEach((line) => inform(line));
    if (await confirm('Those commits were made while a command ran, perhaps by you. Take them back?')) {
      return undo.undo(localActor(), { ...choice, plan: preview.plan });
    }
    throw new PaddockError('unconfirmed', 'the commits above may be your own, so nothing was touched', {
      hint: 'add --yes to take them back, or name the files to undo',
    });
  });
  conclude(report, attempt);
}

async function list(options: Options): Promise<void> {
  const turns = await withUndo(options, (undo) => undo.turns());
  if (options.json) return printJson(turns);
  if (turns.length === 0) inform('No recorded turn changed files in this workspace.');
  for (const { turn, time, changes, undone, label } of turns) {
    const size = counted(changes.length, 'path') + MARKS[undone];
    print(oneLine(`${shortId(turn)}  ${localTime(time).slice(0, -3)}  ${label}  (${size})`));
  }
}
