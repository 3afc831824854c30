// Redaction for text that belongs to no chat.
import { PaddockError, messageOf } from '../base/errors.ts';
import { type Environment, findFolders } from '../config/folders.ts';
import { loadUserSettings } from '../config/settings-file.ts';
import type { EndEvent } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { redactorFor } from '../security/secrets/open-redactor.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';
import { secretFilesIn } from '../security/secrets/secret-files.ts';

/** An error may quote a flag, a setting or a server's answer. */
export function describeError(error: unknown, redactor = redactorFor(process.env)): NonNullable<EndEvent['error']> {
  const { code, hint } = error instanceof PaddockError ? error : { code: 'failed', hint: undefined };
  return { code, message: redactor.text(messageOf(error)), hint: hint === undefined ? undefined : redactor.text(hint) };
}

export function redactValue<T>(value: T, environment: Environment = process.env): Redacted<T> {
  return redactorFor(environment).value(value);
}

/** Obeys the user's settings, and knows the credentials of the environment and of the current folder's secret files. */
export function standaloneRedactor(): Redactor {
  const redactor = redactorFor(process.env, { settings: loadUserSettings(findFolders(process.env)).secrets });
  redactor.learnFiles(secretFilesIn(process.cwd()));
  return redactor;
}
