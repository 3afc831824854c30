import { defineTool } from '../security/gate/tool.ts';
import type { Answer, Filed } from '../protocol/questions.ts';
import * as z from 'zod';

export const askUser = defineTool({
  name: 'ask_user',
  description: 'Ask the user something that only they can decide. options: likely answers.',
  kind: 'other',
  verbs: ['Ask', 'asked'],
  subject: ({ question }) => question,
  input: z.object({
    question: z.string().min(1).max(4000),
    options: z.array(z.string().min(1).max(300)).max(8).optional(),
  }),
  readOnly: true,
  effects: () => [],
  async execute({ question, options }, { ask }) {
    // These are the user's own words, so they are not scanned.
    return { text: describeAnswer(await ask(question, options)), passages: [] };
  },
});

function describeAnswer(answer: Answer | Filed | undefined): string {
  if (!answer) return 'Nobody can answer here. If you cannot go on without it, ask in your reply and stop.';
  if (answer.choice === 'later') {
    return "The question is in the user's inbox. Do all that you can without it, and then stop. You will be told the answer.";
  }
  return ('message' in answer && answer.message) || 'The user gave no answer. Use your own judgement.';
}
