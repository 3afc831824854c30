import { shorten } from '../../base/wording.ts';
import { namesOfTool, withClaudeArguments } from '../claude-tools.ts';
import { isRecord, tryParse } from '../../base/json.ts';
import { clipRedacted, joinRedacted } from '../../security/secrets/compose.ts';
import type { ValidCall } from '../../security/gate/validate.ts';
import type { ToolOutput } from '../../security/gate/tool.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { type Hook, type HookEvent, listHooks } from './list.ts';
import { Gate } from '../../security/gate/gate.ts';
import type { CallHooks, HookOutput } from '../../security/gate/hook-process.ts';

const MAX_SAID_BYTES = 10_000;
/** How a shell says that it could not start the program. */
const NOT_STARTED = [126, 127];
/** How a script fails when the sandbox hides a file that it needs. */
const LACKS_FILE =
  /cannot find (?:module|package)|ModuleNotFoundError|no such file|permission denied|\bE(?:NOENT|ACCES)\b/i;
const BLOCKS = 2;
/** At these events, all that a hook prints is for the model. */
const PRINTS_CONTEXT: readonly HookEvent[] = ['SessionStart', 'UserPromptSubmit'];

export interface Verdict {
  readonly block?: Redacted;
  readonly ask?: Redacted;
  /** For the model. */
  readonly notes: readonly Redacted[];
}

const SILENCE: Verdict = { notes: [] };

/** A chat's hooks, as its settings have them now. */
export class Hooks implements CallHooks {
  readonly #gate: Gate;
  readonly #chat: string;

  constructor(gate: Gate, chat: string) {
    this.#gate = gate;
    this.#chat = chat;
  }

  async before({ tool, input }: ValidCall, signal: AbortSignal): Promise<Verdict> {
    const fire = (about: unknown): Promise<Verdict> =>
      this.#fire('PreToolUse', namesOfTool(tool.name), (name) => this.#about(name, about), signal);
    if (tool.name !== 'move_file' || !isRecord(input)) return fire(input);
    // A hook looks at one path, and a move has two.
    const verdict = await fire({ ...input, path: input.from });
    return verdict.block ? verdict : together(verdict, await fire({ ...input, path: input.to }));
  }

  async after(
    { tool, input }: ValidCall,
    { text, data, code }: ToolOutput,
    signal: AbortSignal,
  ): Promise<readonly Redacted[]> {
    if (code !== undefined && code !== 'ok') return [];
    const fields = (name: string): object => ({
      ...this.#about(name, input),
      tool_response: this.#gate.redactor.value({ ...data, text }),
    });
    // A formatter has no use for a file that is gone.
    const names = ['move_file', 'delete_file'].includes(tool.name) ? [tool.name] : namesOfTool(tool.name);
    const { block, notes } = await this.#fire('PostToolUse', names, fields, signal);
    return block ? [...notes, block] : notes;
  }

  /** `subject` is what a matcher is held against, at the events that have one. */
  fire(event: HookEvent, fields: object, signal: AbortSignal, subject?: string): Promise<Verdict> {
    return this.#fire(event, subject === undefined ? undefined : [subject], () => fields, signal);
  }

  #about(name: string, input: unknown): object {
    return { tool_name: name, tool_input: withClaudeArguments(input, this.#gate.scope.workspace) };
  }

  async #fire(
    event: HookEvent,
    names: readonly string[] | undefined,
    fields: (name: string) => object,
    signal: AbortSignal,
  ): Promise<Verdict> {
    const { settings } = this.#gate;
    if (!settings.hooks.user?.[event] && !settings.hooks.workspace?.[event]) return SILENCE;
    let verdict = SILENCE;
    for (const hook of listHooks(settings).hooks.filter((each) => each.event === event)) {
      // A hook is told the name by which it asked for the tool. One for all tools was written for Claude Code's.
      const { matcher } = hook;
      const name = !names ? '' : matcher ? names.find((each) => matcher.test(each)) : (names[1] ?? names[0]);
      if (name === undefined || signal.aborted) continue;
      const input = { hook_event_name: event, cwd: settings.scope.workspace, session_id: this.#chat, ...fields(name) };
      const output = await this.#gate.runHook(hook, `${JSON.stringify(input)}\n`, signal, event === 'Notification');
      const own = signal.aborted ? SILENCE : this.#read(event, hook, output);
      verdict = together(verdict, own);
      if (verdict.block && event !== 'PostToolUse') break;
    }
    return verdict;
  }

  #read(event: HookEvent, hook: Hook, { exitCode, status, stdout, stderr }: HookOutput): Verdict {
    const { notify, redactor } = this.#gate;
    const title = `The ${event} hook \`${shorten(redactor.text(hook.command), 80)}\``;
    const said = (what: string, text: unknown): Redacted => {
      const words = clipRedacted(redactor.text(typeof text === 'string' ? text.trim() : ''), MAX_SAID_BYTES, 'ends');
      const warning = this.#gate.scan([{ source: `the ${event} hook`, firstLine: 1, text: words }]);
      return joinRedacted(
        [redactor.text(`${title} ${what}${words ? ':' : '.'}`), words, ...(warning ? [warning] : [])].filter(Boolean),
        ' ',
      );
    };
    if (exitCode === BLOCKS) return { block: said('objects', stderr || stdout), notes: [] };
    if (exitCode !== 0) {
      const lacksFile = LACKS_FILE.test(stderr);
      const advice = lacksFile
        ? 'If it needs files outside the workspace, list them in its allowRead or allowWrite. '
        : '';
      notify('hook', `${title} failed (${status}). ${advice}${shorten(redactor.text(stderr), 300)}`.trim());
      const isUnheard = exitCode === undefined || NOT_STARTED.includes(exitCode) || lacksFile;
      return isUnheard && event === 'PreToolUse'
        ? { block: said(`gave no answer (${status}), so the call did not run`, stderr), notes: [] }
        : SILENCE;
    }
    const reply = tryParse(stdout);
    if (!isRecord(reply)) {
      return { notes: PRINTS_CONTEXT.includes(event) && stdout.trim() ? [said('adds', stdout)] : [] };
    }
    const specific = isRecord(reply.hookSpecificOutput) ? reply.hookSpecificOutput : {};
    const reason = specific.permissionDecisionReason ?? reply.reason ?? reply.stopReason;
    const blocks =
      specific.permissionDecision === 'deny' ||
      reply.decision === 'block' ||
      (reply.continue === false && event !== 'Stop');
    if (typeof reply.systemMessage === 'string') notify('hook', shorten(redactor.text(reply.systemMessage), 1000));
    if (specific.updatedInput) notify('hook', `${title} wants to rewrite the call, which a hook cannot do.`);
    return {
      block: blocks ? said('objects', reason) : undefined,
      ask: specific.permissionDecision === 'ask' ? said('wants you to be asked', reason) : undefined,
      notes: specific.additionalContext ? [said('adds', specific.additionalContext)] : [],
    };
  }
}

function together(one: Verdict, other: Verdict): Verdict {
  return { block: one.block ?? other.block, ask: one.ask ?? other.ask, notes: [...one.notes, ...other.notes] };
}
