import { drain } from '../../base/streams.ts';
import * as z from 'zod';
import type { ConfinedProcess } from '../../security/sandbox/sandbox-types.ts';
import type * as Api from './api.d.ts';
import { checkArguments, commonOptions, settingsOf } from './options.ts';

const MAX_STREAM_BYTES = 16 * 1024 * 1024;

const commandArguments = z.object({
  argv: z.array(z.string().regex(/^[^\0]*$/, 'It must hold no NUL')).min(1),
  options: commonOptions.extend({ input: z.union([z.string(), z.instanceof(Uint8Array)]).optional() }),
});

export const runCommand: typeof Api.runCommand = async (argv, options = {}) => {
  checkArguments('runCommand', commandArguments, { argv, options });
  const settings = settingsOf(options).last;
  const { runProgram } = await import('../../runtime/exec.ts');
  options.signal?.throwIfAborted();
  // A signal of our own, so that a caller's long-lived one gathers no listeners.
  const signal = AbortSignal.any(options.signal ? [options.signal] : []);
  let output = { stdout: '', stderr: '', truncated: false };
  const attach = async (command: ConfinedProcess): Promise<void> => {
    command.stdin?.end(options.input);
    const [stdout, stderr] = await Promise.all([
      drain(command.stdout, MAX_STREAM_BYTES),
      drain(command.stderr, MAX_STREAM_BYTES),
    ]);
    output = { stdout: stdout.text, stderr: stderr.text, truncated: stdout.truncated || stderr.truncated };
  };
  const notices = settings.warnings.map(({ message }) => message);
  const onRemark = (message: string): void => void notices.push(message);
  const ending = await runProgram({ settings, argv, signal, onRemark, attach });
  return { exitCode: ending.exitCode, signal: ending.signal, ...output, notices };
};
