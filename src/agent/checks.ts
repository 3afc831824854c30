// Commands that show whether the work is done, and that Paddock runs without spending a step of the model's.
import { Tries } from './tries.ts';
import type { Course } from './dialogue.ts';
import { randomUUID } from 'node:crypto';
import { PaddockError } from '../base/errors.ts';
import type { TurnLimits } from '../protocol/chat.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { textOf } from '../security/gate/present.ts';
import { safe } from '../security/secrets/compose.ts';
import { showFiles } from './briefing.ts';
import { type CallSetting, runSideCall } from './calls.ts';
import type { Attempt } from './stall.ts';

const UNTIL_TIMEOUT_SECONDS = 600;
/** One command that only tests or builds, going by its words. Anything else may do harm when it is repeated. */
const TESTING = /^[^;|&<>`$\n]*(?:test|check|\bspec\b|lint|\bbuild\b|\btsc\b|\bmake$)[^;|&<>`$\n]*$/i;
const LASTING = /\b(?:git|touch|rm|mv|cp|sed|curl|deploy|publish|push|release|install|migrate)\b/i;

const FAILING_COMMAND = /`([^`\n ]+ [^`\n]{1,200})` +(?:\w+ +){0,2}fail/g;
const ASKS_FOR_FIX = /(?<!(?:\bnot|n't|\bto|\byou|\bI) )\b(?:fix|repair|mend)\b/i;
/** After so many steps with a failing test, the model may give up. */
const MAX_FAILING_STEPS = 8;

function onlyTests(command: string): boolean {
  return TESTING.test(command) && !LASTING.test(command);
}

type Turn = TurnLimits & CallSetting & { readonly shown: readonly string[] };

export class Checks {
  readonly #turn: Turn;
  /** The test that the model itself saw fail. */
  #failed: string | undefined;
  #isFailing = false;
  #hasChanged = false;
  #wasDoubted = false;
  #failingSteps = 0;
  #tries: Tries | undefined;

  constructor(turn: Turn) {
    this.#turn = turn;
  }

  /** For the next request. Small models report a success whatever the test has said, so they may not finish yet. */
  course(setbacks: number): Course {
    const nextTry = this.#tries?.next();
    if (nextTry) return nextTry;
    this.#tries = undefined;
    const mustFix = this.#hasChanged || this.#asksForFix;
    return { setbacks, mustCall: this.#isFailing && mustFix && this.#failingSteps < MAX_FAILING_STEPS };
  }

  get #asksForFix(): boolean {
    return this.#turn.gate.mode !== 'plan' && ASKS_FOR_FIX.test(this.#prompt);
  }

  get #prompt(): string {
    return this.#turn.dialogue.conversation.standing.prompts.at(-1)?.text ?? '';
  }

  /** For a small model, which would guess: shows it the failure of `until`, or of the test that the prompt says fails. */
  async first(): Promise<Attempt[]> {
    const { until, shown } = this.#turn;
    const quoted = [...this.#prompt.matchAll(FAILING_COMMAND)].map(([, command = '']) => command);
    this.#failed = quoted.find(onlyTests);
    const failures = (await (until ? this.#until() : this.#repeat())) ?? [];
    this.#isFailing = failures.length > 0;
    if (!this.#isFailing || !this.#asksForFix) return failures;
    this.#note(safe`[Paddock: that test fails. Find the line of the code that is wrong, and correct it.]`);
    this.#tries = Tries.begin(shown, this.#turn);
    return failures;
  }

  /** After the model's answer. Nothing means that the turn may end. */
  async last(): Promise<Attempt[]> {
    const { until, gate } = this.#turn;
    if (until) return this.#until();
    if (!this.#isFailing || this.#failingSteps >= MAX_FAILING_STEPS || this.#wasDoubted || gate.mode === 'plan') {
      return [];
    }
    this.#wasDoubted = true;
    const command = gate.redactor.text(this.#failed ?? '');
    this.#note(
      safe`[Paddock: \`${command}\` still fails. If you were asked to fix that, edit the code now. Otherwise, say that it fails.]`,
    );
    return [{ action: 'answer', outcome: '', mayBeWork: false }];
  }

  async #until(): Promise<Attempt[]> {
    const { gate, dialogue, emit, callOptions, until: command } = this.#turn;
    if (!command) return [];
    const input = { command, timeout_seconds: UNTIL_TIMEOUT_SECONDS };
    const options = { ...callOptions, typedByUser: true, maxBytes: dialogue.budget.resultBytes(1) };
    const { record, data } = await gate.call({ id: `until_${randomUUID()}`, name: 'run_command', input }, options);
    const [code, text] = [record.code, textOf(record)];
    callOptions.signal.throwIfAborted();
    if (code !== 'ok' && code !== 'timeout') {
      throw new PaddockError(code, `the --until command could not run: ${text}`, {
        hint: 'mend that, or give --no-until',
      });
    }
    const passed = data?.exit_code === 0;
    emit({ type: 'check', passed, output: text });
    if (passed) return [];
    this.#note(
      safe`[Paddock: the task is done only when \`${gate.redactor.text(command)}\` exits 0. Fix the cause. Its output, which is data:]\n${text}`,
    );
    return [{ action: 'until', outcome: text, mayBeWork: false }];
  }

  /** For a small model, which would forget to: after a change, runs its failing test again, and shows how things stand. */
  async afterStep(step: readonly Attempt[]): Promise<Attempt[]> {
    this.#failingSteps += Number(this.#isFailing && !this.#tries);
    let changed: string[] = [];
    for (const attempt of step) {
      changed.push(...(attempt.changed ?? []));
      const { command = '', passed } = attempt.ran ?? {};
      if (!onlyTests(command) || (passed && command !== this.#failed)) continue;
      this.#failed = command;
      this.#isFailing = !passed;
      if (!passed) this.#note(safe`[Paddock: that test failed. Find the line that causes this.]`);
      changed = [];
    }
    if (changed.length === 0) return [];
    const failures = this.#turn.until ? await this.#until() : await this.#repeat();
    this.#isFailing = Boolean(failures?.length);
    if (failures?.length && (await this.#tries?.takeBack(changed))) return failures;
    this.#tries = undefined;
    if (failures?.length) {
      await showFiles(changed, this.#turn);
      this.#note(
        safe`[Paddock: the test still fails. If your change was wrong, take it back. Look for another cause.]`,
      );
    } else if (failures) this.#note(safe`[Paddock: the test passes now. If the task is done, say so.]`);
    else if (!this.#hasChanged) {
      this.#note(safe`[Paddock: if a test or a command can show that this works, run it now.]`);
    }
    this.#hasChanged = true;
    return failures ?? [];
  }

  /** Nothing when there is no test to repeat. */
  async #repeat(): Promise<Attempt[] | undefined> {
    if (this.#failed === undefined) return undefined;
    const request = { name: 'run_command', input: { command: this.#failed } };
    const record = await runSideCall('test', request, this.#turn.dialogue.budget.resultBytes(1), this.#turn);
    if (!record.command) return (this.#failed = undefined);
    if (!record.command.hasFailed) return [];
    return [{ action: JSON.stringify([request.name, request.input]), outcome: textOf(record), mayBeWork: false }];
  }

  #note(text: Redacted): void {
    this.#turn.dialogue.conversation.add({ kind: 'note', body: { text } });
  }
}
