import * as z from 'zod';
import { standaloneRedactor } from '../../runtime/redaction.ts';
import type { Redactor } from '../../security/secrets/redactor-types.ts';
import type * as Api from './api.d.ts';
import { checkArguments } from './options.ts';

/** One for the process, so that a secret keeps its placeholder from call to call. */
let redactor: Redactor | undefined;

export const redact: typeof Api.redact = (text) => {
  checkArguments('redact', z.string(), text);
  redactor ??= standaloneRedactor();
  redactor.learnEnvironment(process.env);
  return redactor.text(text);
};
