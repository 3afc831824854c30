import { randomUUID } from 'node:crypto';
import { PaddockError } from '../../base/errors.ts';
import type { Ask, Question } from '../../protocol/questions.ts';

interface OpenQuestion {
  readonly question: Question & { readonly id: string };
  readonly settle: (answer: Awaited<ReturnType<Ask>>) => void;
}

/** Keeps the gate's question until someone answers it, whether or not anybody watches. The gate asks one at a time. */
export class Questions {
  readonly #onChange: () => void;
  #open: OpenQuestion | undefined;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get question(): OpenQuestion['question'] | undefined {
    return this.#open?.question;
  }

  readonly ask: Ask = (question, signal) =>
    new Promise((resolve) => {
      const withdraw = (): void => open.settle(undefined);
      const open: OpenQuestion = {
        // One call may ask several times, and a late click must not answer a question that nobody has read.
        question: { ...question, id: randomUUID() },
        settle: (answer) => {
          signal.removeEventListener('abort', withdraw);
          if (this.#open === open) this.#open = undefined;
          resolve(answer);
          this.#onChange();
        },
      };
      signal.addEventListener('abort', withdraw);
      this.#open = open;
      this.#onChange();
    });

  require(id: string): OpenQuestion {
    if (this.#open?.question.id === id) return this.#open;
    throw new PaddockError('stale', 'that question is no longer open', { hint: 'it was answered or withdrawn' });
  }

  withdraw(): void {
    this.#open?.settle(undefined);
  }
}
