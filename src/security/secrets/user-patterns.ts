import { UsageError, messageOf } from '../../base/errors.ts';
import { endOf, matchesOf } from './characters.ts';
import type { SecretFinding, SecretSettings } from './redactor-types.ts';

type UserPattern = NonNullable<SecretSettings['patterns']>[number];

const LINE = /[^\r\n]+/g;
// A repeated group that is one repeated atom, as in (a+)+, takes exponential time to fail.
const NESTED_REPEAT = /\((?:\?:)?(?:\\.|\[(?:\\.|[^\]\\])*\]|[^()\\])[+*](?:(?:\\.|[^()\\])[?*])?\)(?:[+*]|\{\d+,\})/;

/** A finder for one of the user's patterns. It applies to a line at a time, and a group named `secret` narrows it. */
export function compileUserPattern({ kind, pattern }: UserPattern): (text: string) => SecretFinding[] {
  const expression = validated({ kind, pattern });
  return (text) => {
    const findings: SecretFinding[] = [];
    for (const line of matchesOf(LINE, text)) {
      if (line[0].search(expression) < 0) continue;
      for (const match of line[0].matchAll(expression)) {
        const [start, end] = match.indices?.groups?.secret ?? [match.index, endOf(match)];
        if (end > start) findings.push({ start: line.index + start, end: line.index + end, kind });
      }
    }
    return findings;
  };
}

function validated({ kind, pattern }: UserPattern): RegExp {
  const problem = (cause: string, hint: string): UsageError =>
    new UsageError(`the secret pattern "${kind}" ${cause}`, `${hint}, under secrets.patterns in the settings`);
  if (!/^[a-z\d-]{1,40}$/.test(kind)) throw problem('has a bad kind', 'use 1 to 40 of a-z, 0-9 and - as its kind');
  let expression: RegExp;
  try {
    expression = new RegExp(pattern, 'gd');
  } catch (error) {
    // The engine's message quotes the pattern, which may spell out a secret.
    throw problem(`is not valid: ${messageOf(error).split(': ').at(-1)}`, 'write a JavaScript regular expression');
  }
  if (''.search(expression) === 0) throw problem('matches empty text', 'make it demand at least one character');
  if (NESTED_REPEAT.test(pattern)) throw problem('repeats a repetition, which can hang', 'write (a+)+ as a+');
  return expression;
}
