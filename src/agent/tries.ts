// A small model that is shown its own wrong fix repeats it, and its wrong edits pile up until no right one can pass. So a
// fix of a named file begins with separate tries: each is one edit, made without sight of the others, and is taken back
// unless the test passes.
import type { JsonObject } from '../base/json.ts';
import type { ToolDefinition } from '../models/model-types.ts';
import { type CallSetting, runSideCall } from './calls.ts';
import type { Course } from './dialogue.ts';

const MAX_TRIES = 6;
const MAX_FILE_BYTES = 6000;
const MAX_LINES_REPLACED = 12;
/** Servers make a grammar of the choices, in a time that grows with their size. */
const MAX_CHOICE_BYTES = 40_000;
const TEST_FILE = /test|spec|check/i;

export class Tries {
  readonly #setting: CallSetting;
  readonly #originals: ReadonlyMap<string, string>;
  readonly #start: Pick<CallSetting['dialogue']['conversation'], 'messages'> & { readonly prompts: number };
  #made = 0;

  /** Nothing unless the model has a small file in view that is no test, and may edit it without a question. */
  static begin(shown: readonly string[], setting: CallSetting): Tries | undefined {
    const { gate, dialogue } = setting;
    if (!dialogue.model.isGuided || gate.mode === 'plan' || gate.mode === 'edit') return undefined;
    const files = shown.flatMap((name) => (TEST_FILE.test(name) ? [] : (gate.peek(name, MAX_FILE_BYTES) ?? [])));
    const usable = files.filter(({ text }) => passagesOf(text).length > 0);
    return usable.length > 0
      ? new Tries(new Map(usable.map(({ shown: path, text }) => [path, text])), setting)
      : undefined;
  }

  private constructor(originals: ReadonlyMap<string, string>, setting: CallSetting) {
    const { messages, standing } = setting.dialogue.conversation;
    this.#setting = setting;
    this.#originals = originals;
    this.#start = { messages: [...messages], prompts: standing.prompts.length };
  }

  /** For the next request. Nothing once the tries are used up, or the user has said something new. */
  next(): Course | undefined {
    const isOver =
      this.#made >= MAX_TRIES || this.#setting.dialogue.conversation.standing.prompts.length !== this.#start.prompts;
    if (isOver) return undefined;
    const only = [...this.#originals].map(([path, text]) => editOf(path, text));
    return { messages: this.#start.messages, only, setbacks: this.#made++ };
  }

  /** False when a file could not be put back, as after a change of the user's. */
  async takeBack(changed: readonly string[]): Promise<boolean> {
    const { gate, dialogue } = this.#setting;
    for (const file of changed) {
      const path = gate.peek(file, 2 * MAX_FILE_BYTES)?.shown ?? '';
      const content = this.#originals.get(path);
      if (content === undefined) return false;
      const request = { name: 'write_file', input: { path, content } };
      const { code } = await runSideCall('take_back', request, dialogue.budget.resultBytes(1), this.#setting);
      if (code !== 'ok') return false;
    }
    return true;
  }
}

function editOf(path: string, text: string): Pick<ToolDefinition, 'name' | 'parameters'> {
  const properties: JsonObject = {
    path: { const: path },
    old_text: { enum: passagesOf(text) },
    new_text: { type: 'string' },
  };
  return { name: 'edit_file', parameters: { type: 'object', properties, required: Object.keys(properties) } };
}

/** The runs of whole lines that occur once, shortest first, so that whichever the model picks will match. */
export function passagesOf(text: string): string[] {
  const lines = text.split(/\r?\n/);
  const plain = lines.join('\n');
  const passages: string[] = [];
  let room = MAX_CHOICE_BYTES;
  for (let count = 1; count <= MAX_LINES_REPLACED; count++) {
    const runs = lines
      .slice(0, Math.max(0, lines.length - count + 1))
      .flatMap((line, start) =>
        line.trim() && lines[start + count - 1]?.trim()
          ? lines
              .slice(start, start + count)
              .join('\n')
              .trim()
          : [],
      )
      .filter((run) => plain.indexOf(run) === plain.lastIndexOf(run));
    room -= Buffer.byteLength(runs.join(''));
    if (room < 0) break;
    passages.push(...runs);
  }
  return passages;
}
