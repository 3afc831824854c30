import { type Command, InvalidArgumentError, Option } from 'commander';
import type { TurnLimits } from '../../protocol/chat.ts';
import { DEFAULT_MAX_STEPS } from '../../protocol/choices.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import {
  type SettingsOptions,
  addAccessOptions,
  addModelOptions,
  publishOption,
  wholeNumber,
} from './access-options.ts';

/** Node's timers hold no more. */
const MAX_SECONDS = 2_000_000;

export interface ChatOptions extends SettingsOptions, TurnLimits {
  readonly continue?: boolean;
  readonly resume?: string;
}

/** The options of every command that talks to a model in one chat. */
export function addChatOptions(command: Command): Command {
  return addTurnOptions(command)
    .addOption(new Option('--continue', "go on with the workspace's latest chat").conflicts('resume'))
    .option('--resume <id>', 'go on with a named chat');
}

export function addTurnOptions(command: Command): Command {
  return addModelOptions(addAccessOptions(command))
    .addOption(publishOption())
    .option('--until <command>', 'when the model stops, run this; unless it exits 0, the model goes on', nonEmpty)
    .option('--no-until', 'leave out the check that the settings give')
    .option('--max-steps <n>', `the most replies in a turn (default: ${DEFAULT_MAX_STEPS})`, wholeNumber(1))
    .option('--max-seconds <n>', 'the longest that a turn may take', wholeNumber(1, MAX_SECONDS))
    .option('--token-budget <n>', 'the most tokens, in and out, that a turn may use', wholeNumber(1));
}

function nonEmpty(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return value;
}

/** The chat that the options name, if they name one. */
export function chosenChat(checkout: Checkout, options: ChatOptions): string | undefined {
  return options.continue ? checkout.latestChat() : options.resume;
}

export function limitsOf({ until, maxSteps, maxSeconds, tokenBudget }: ChatOptions): TurnLimits {
  return { until, maxSteps, maxSeconds, tokenBudget };
}
