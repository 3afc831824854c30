// Runs one hook: confined, under a checkpoint, and on the record.
import { onlyGranted } from './servers.ts';
import { messageOf } from '../../base/errors.ts';
import { inShell } from '../sandbox/processes.ts';
import { drain } from '../../base/streams.ts';
import { decide, isTightened, refuseIfDenied } from '../policy/decide.ts';
import { commandOptions, confine } from '../sandbox/confine.ts';
import type { ValidCall } from './validate.ts';
import type { TurnRecorder } from './checkpointer.ts';
import type { ToolOutput } from './tool.ts';
import { SANDBOX } from './guards.ts';
import type { Guards } from './gate-types.ts';
import type { Allowance, ConfinedProcess } from '../sandbox/sandbox-types.ts';
import type { Readable } from 'node:stream';

const MAX_OUTPUT_BYTES = 1024 * 1024;

export interface HookProgram {
  readonly event: string;
  readonly command: string;
  readonly seconds: number;
  /** The hook's own, with absolute paths. */
  readonly allowance: Pick<Allowance, 'read' | 'write' | 'hosts' | 'ownFiles'>;
}

export interface HookOutput {
  /** Absent when it did not run to its end. */
  readonly exitCode?: number;
  readonly status: string;
  readonly stdout: string;
  readonly stderr: string;
}

/** What hooks have to say to a call. They can stop it or have it asked about, and never allow it. */
export interface CallHooks {
  before(
    call: ValidCall,
    signal: AbortSignal,
  ): Promise<{ readonly block?: string; readonly ask?: string; readonly notes: readonly string[] }>;
  after(call: ValidCall, output: ToolOutput, signal: AbortSignal): Promise<readonly string[]>;
}

/** Without a `recorder`, nothing could undo a change, so the hook may make none. */
export async function runHook(
  guards: Guards,
  recorder: TurnRecorder | undefined,
  hook: HookProgram,
  input: string,
  signal: AbortSignal,
): Promise<HookOutput> {
  const output = await start(guards, recorder, hook, input, signal).catch((error: unknown) => ({
    status: `could not start: ${messageOf(error)}`,
    stdout: '',
    stderr: '',
  }));
  const event = guards.redactor.value({ event: hook.event, command: hook.command, status: output.status });
  guards.memory.commit(() => guards.store.timeline.append(SANDBOX, { kind: 'hook', ...event }, guards.chat));
  return output;
}

async function start(
  guards: Guards,
  recorder: TurnRecorder | undefined,
  hook: HookProgram,
  input: string,
  signal: AbortSignal,
): Promise<HookOutput> {
  const { approvals, settings, scope, protection, standIns, notify } = guards;
  const policy = approvals.policy();
  const { parseCommand } = await import('../policy/shell/index.ts');
  // To configure a hook is to approve its command. A deny rule still holds.
  refuseIfDenied(
    decide(
      [{ kind: 'run', parsed: parseCommand(hook.command), redirects: [], confined: guards.sandbox.tier !== 'off' }],
      policy,
    ),
  );
  const hosts = isTightened(policy) ? [] : (hook.allowance.hosts ?? []);
  const onNotice = (message: string): void => notify('hook', message);
  // A chat's commands share one proxy, so hosts for this hook alone need a sandbox of their own.
  const own =
    hosts.length > 0
      ? await confine({
          ...commandOptions(settings.last),
          scope,
          protection,
          standIns,
          onNotice,
          authorize: (destination) =>
            onlyGranted(
              [...hosts, ...scope.grants.hosts],
              "this hook's allowHosts",
            )(destination).then(() => guards.reached.note(destination)),
        })
      : undefined;
  const mayWrite = recorder !== undefined && policy.mode !== 'plan';
  const request = {
    ...inShell(hook.command),
    output: 'separate',
    input: true,
    workspaceAccess: mayWrite ? 'write' : 'read',
    allowance: { ...hook.allowance, hosts, grantsReadOnly: isTightened(policy) },
    env: { PADDOCK_PROJECT_DIR: scope.workspace, CLAUDE_PROJECT_DIR: scope.workspace },
  } as const;
  const run = async (): Promise<HookOutput> =>
    finish(await (own?.sandbox ?? guards.sandbox).spawn(request), input, hook.seconds, signal, onNotice);
  try {
    guards.store.flush();
    return await (mayWrite ? recorder.around(own ? 'anything' : 'confined', run, { signal }) : run());
  } finally {
    await own?.sandbox.close();
  }
}

async function finish(
  child: ConfinedProcess,
  input: string,
  seconds: number,
  signal: AbortSignal,
  onRemark: (remark: string) => void,
): Promise<HookOutput> {
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    child.kill();
  }, seconds * 1000);
  signal.addEventListener('abort', child.kill);
  if (signal.aborted) child.kill();
  try {
    child.stdin?.end(input);
    const [stdout, stderr, ending] = await Promise.all([textFrom(child.stdout), textFrom(child.stderr), child.ended]);
    for (const remark of ending.remarks) onRemark(remark);
    if (isLate) return { status: `timed out after ${seconds} s`, stdout, stderr };
    const { exitCode } = ending;
    return {
      exitCode: exitCode ?? undefined,
      status: exitCode === null ? `ended by ${ending.signal}` : `exit code ${exitCode}`,
      stdout,
      stderr,
    };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', child.kill);
  }
}

async function textFrom(stream: Readable | null): Promise<string> {
  const { text, truncated } = await drain(stream, MAX_OUTPUT_BYTES);
  // Half a line may be half a secret, which nothing recognises.
  return truncated ? text.slice(0, text.lastIndexOf('\n') + 1) : text;
}
