import { type Interface, createInterface } from 'node:readline';
import { makeVisible, oneLine } from '../../base/terminal-text.ts';
import { type Answer, type Ask, type Question, describeFlag } from '../../protocol/questions.ts';

/** A line that arrives this soon was typed before the question could be read. */
const READING_TIME_MS = 400;
const SUBJECTS = { question: 'Question', command: 'Command', diff: 'Change', input: 'Input' };
const CHOICES: Readonly<Record<string, Exclude<Answer['choice'], 'reply'>>> = {
  o: 'once',
  once: 'once',
  y: 'once',
  yes: 'once',
  c: 'chat',
  chat: 'chat',
  a: 'always',
  always: 'always',
  n: 'no',
  no: 'no',
};

/** Puts the gate's questions in plain lines, one question at a time. Lines typed in between are dropped. */
export class LineAsker {
  readonly #reader: Interface;
  readonly #output: NodeJS.WritableStream;
  #last: Promise<unknown> = Promise.resolve();
  #ended = false;

  constructor(input: NodeJS.ReadableStream, output: NodeJS.WritableStream) {
    // The terminal keeps its own line editing, and Ctrl-C stays a signal.
    this.#reader = createInterface({ input, terminal: false }).once('close', () => (this.#ended = true));
    this.#output = output;
  }

  /** `who` names whoever made the call. */
  askFor(who: string): Ask {
    return (question, signal) => {
      const answer = this.#last.then(() => this.#put(who, question, signal));
      this.#last = answer;
      return answer;
    };
  }

  close(): void {
    this.#reader.close();
  }

  async #put(who: string, question: Question, signal: AbortSignal): Promise<Answer | undefined> {
    if (signal.aborted || this.#ended) return undefined;
    this.#output.write(`\n${describeQuestion(who, question)}\n`);
    const remembering = question.saves.length > 0 ? ' [c]hat, [a]lways,' : '';
    let answer: Answer | undefined;
    while (!answer) {
      const line = await this.#read(`Allow? [o]nce,${remembering} [n]o: `, signal);
      if (line === undefined) return undefined;
      answer = parseAnswer(line, question);
    }
    if (answer.choice === 'no' || answer.choice === 'reply' || question.flags.length === 0) return answer;
    const line = await this.#read('Clear these flags, as harmless? [y/N]: ', signal);
    return line === undefined ? undefined : { ...answer, clearFlags: /^y(es)?$/i.test(line.trim()) };
  }

  #read(prompt: string, signal: AbortSignal): Promise<string | undefined> {
    if (signal.aborted || this.#ended) return Promise.resolve(undefined);
    const shownAt = performance.now();
    this.#output.write(prompt);
    return new Promise((resolve) => {
      const settle = (line?: string): void => {
        this.#reader.off('line', onLine).off('close', onEnd);
        signal.removeEventListener('abort', onEnd);
        resolve(line);
      };
      const onLine = (line: string): void => {
        if (performance.now() - shownAt >= READING_TIME_MS) settle(line);
        else this.#output.write(prompt);
      };
      const onEnd = (): void => {
        this.#output.write('\nThe question was withdrawn.\n');
        settle();
      };
      this.#reader.on('line', onLine).on('close', onEnd);
      signal.addEventListener('abort', onEnd);
    });
  }
}

/** Every line of the subject has a margin, so that none can pass for a line of the question. */
export function describeQuestion(who: string, { tool, reasons, subject, flags, saves }: Question): string {
  const body = makeVisible(subject.text).replace(/\n$/, '').split('\n');
  return [
    `${oneLine(who)} asks to use ${oneLine(tool)}.`,
    `${SUBJECTS[subject.kind]}:`,
    ...body.map((line) => `  | ${line}`),
    ...reasons.map((reason) => `Why you are asked: ${oneLine(reason)}`),
    ...flags.map((flag) => `Steering flag: ${oneLine(describeFlag(flag))}`),
    ...(saves.length > 0 ? [`"chat" and "always" remember: ${oneLine(saves.join(', '))}`] : []),
  ].join('\n');
}

/** Words after `no` are a message for the model. */
function parseAnswer(line: string, { saves }: Question): Answer | undefined {
  const [, word = '', message] = /^\s*([a-z]+)(?:[\s,:]+(\S.*?))?\s*$/i.exec(line) ?? [];
  const choice = Object.hasOwn(CHOICES, word.toLowerCase()) ? CHOICES[word.toLowerCase()] : undefined;
  if (choice === 'no') return { choice, message };
  if (!choice || message !== undefined || (choice !== 'once' && saves.length === 0)) return undefined;
  return { choice };
}
