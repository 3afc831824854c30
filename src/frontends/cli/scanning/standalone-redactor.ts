import { findFolders } from '../../../config/folders.ts';
import { loadUserSettings } from '../../../config/settings-file.ts';
import { createRedactor } from '../../../security/secrets/index.ts';
import type { Redactor } from '../../../security/secrets/redactor-types.ts';
import { secretFilesIn } from '../../../security/secrets/secret-files.ts';

/** Obeys the user's settings, and knows the credentials of the environment and of the current folder's secret files. */
export function standaloneRedactor(): Redactor {
  const redactor = createRedactor({ settings: loadUserSettings(findFolders(process.env)).secrets });
  redactor.learnEnvironment(process.env);
  redactor.learnFiles(secretFilesIn(process.cwd()));
  return redactor;
}
