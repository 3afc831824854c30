import { spawn } from 'node:child_process';
import { Refusal } from '../../base/errors.ts';
import { isWithin, realPathSoFar } from '../../base/paths.ts';
import type { ToolContext } from '../../security/gate/tool-context.ts';

export const TIME_LIMIT_MS = 20_000;

export type RipgrepContext = Pick<ToolContext, 'scope' | 'signal'>;

export interface RipgrepRun {
  readonly args: readonly string[];
  readonly input?: Buffer;
  /** What ends each record of the output. */
  readonly separator: '\0' | '\n';
  /** In the terms of `Date.now()`. */
  readonly deadline: number;
  /** Returns false once it has had enough. */
  onRecord(record: string): boolean;
}

export type RipgrepEnding = 'done' | 'enough' | 'timeout';

/** Runs the bundled ripgrep in the workspace, with no environment and no configuration. */
export async function runRipgrep(run: RipgrepRun, context: RipgrepContext): Promise<RipgrepEnding> {
  const program = await findRipgrep(context);
  const child = spawn(program, ['--no-config', '--no-messages', '--no-ignore-messages', ...run.args], {
    cwd: context.scope.workspace,
    env: {},
    signal: context.signal,
    timeout: Math.max(1, run.deadline - Date.now()),
    killSignal: 'SIGKILL',
  });
  let [partial, complaint, hasEnough] = ['', '', false];
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    const records = (partial + text).split(run.separator);
    partial = records.pop() ?? '';
    hasEnough ||= !records.every((record) => run.onRecord(record));
    if (hasEnough) child.kill('SIGKILL');
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => (complaint = (complaint + text).slice(0, 1000)));
  // ripgrep stops reading once it has its fill of matches.
  child.stdin.on('error', () => {}).end(run.input);

  const code = await new Promise<number | null>((resolve, reject) => {
    child.on('close', resolve).on('error', (cause) => {
      if (context.signal.aborted) reject(new Refusal('interrupted', 'The search was interrupted.'));
      else reject(new Refusal('failed', `ripgrep could not be run: ${cause.message}`, { cause }));
    });
  });
  if (hasEnough) return 'enough';
  if (code === null && child.killed) return 'timeout';
  if (code === null) throw new Refusal('failed', `ripgrep was ended by ${child.signalCode}.`);
  // A file that cannot be read gives code 2 as well, but in silence.
  if (code === 2 && complaint !== '') throw badPattern(complaint);
  return 'done';
}

/** Its advice on flags is dropped, since the model cannot pass any. */
function badPattern(complaint: string): Refusal {
  const [cause = ''] = complaint.replace(/^rg: /, '').split('\n\n');
  return new Refusal(
    'invalid_input',
    `${cause.trim()}\nMatching is line by line, without look-around or backreferences. For plain text, set literal.`,
  );
}

/** ripgrep runs unconfined, so it must not come from a place where a tool could have replaced it. */
async function findRipgrep({ scope }: RipgrepContext): Promise<string> {
  const program = realPathSoFar((await import('@vscode/ripgrep')).rgPath);
  const isWritable = [scope.workspace, ...scope.grants.write].some((folder) => isWithin(folder, program));
  if (isWritable && !isWithin(scope.folders.installation, program)) {
    throw new Refusal(
      'denied',
      `${program} could have been changed by a tool, so it is not run. Search with a command, and tell the user ` +
        'to install Paddock outside the workspace.',
    );
  }
  return program;
}
