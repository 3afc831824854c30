// Files that reach the model though no call asked for them: instructions, skills, commands and a first look.
import { statOf } from '../protection/reading.ts';
import { surroundingsOf } from '../protection/git-layout.ts';
import { readSmallFile } from '../../base/small-file.ts';
import { isWithin, realPathSoFar } from '../../base/paths.ts';
import { isSecretFile } from '../secrets/secret-files.ts';
import type { Scope } from '../../config/access.ts';
import { Refusal } from '../../base/errors.ts';
import type { Redactor } from '../secrets/redactor-types.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { type Policy, decide, reasonsOf } from '../policy/decide.ts';
import type { GateBoundary, Location } from '../files/workspace-types.ts';
import path from 'node:path';

/** Who put a file there. Whatever a repository says reaches no further than its chat could. */
export type Origin = 'user' | 'workspace';

/** The user's folders for Claude Code and Codex. One that was moved into the project may have come with it. */
export function agentFoldersOf(scope: Scope): Record<'claude' | 'codex', string> {
  const { home, claude, codex } = scope.folders;
  const top = surroundingsOf(scope) ?? scope.workspace;
  const unlessInProject = (folder: string, usual: string): string =>
    folder !== usual && top !== home && [folder, realPathSoFar(folder)].some((name) => isWithin(top, name))
      ? usual
      : folder;
  return {
    claude: unlessInProject(claude, path.join(home, '.claude')),
    codex: unlessInProject(codex, path.join(home, '.codex')),
  };
}

export interface UnaskedFile {
  readonly shown: string;
  readonly absolute: string;
  readonly text: Redacted;
}

export interface Reader {
  readonly scope: Scope;
  readonly boundary: GateBoundary;
  readonly policy: Policy;
  readonly redactor: Redactor;
}

/** Nothing for a file that is not there. Throws a `Refusal` for one that a call could not read without a question. */
export function readUnasked(reader: Reader, name: string, origin: Origin, maxBytes: number): UnaskedFile | undefined {
  if (!statOf(path.resolve(reader.scope.workspace, name))) return undefined;
  const { shown, absolute } = admitUnasked(reader, name, origin);
  const file = readSmallFile(absolute, maxBytes);
  return file && { shown, absolute, text: reader.redactor.view(file.text, absolute).text };
}

export function admitUnasked({ scope, boundary, policy }: Reader, name: string, origin: Origin): Location {
  const real = realPathSoFar(path.resolve(scope.workspace, name));
  const isBesideSettings = origin === 'user' && path.dirname(real) === scope.folders.config && /\.md$/i.test(real);
  // A repository can make AGENTS.md a link to any of the user's files.
  const found: Location = isBesideSettings
    ? { absolute: real, shown: real, zone: 'grant', isProtected: true }
    : boundary.locateAnywhere(name, 'read');
  const top = found.zone === 'outside' ? surroundingsOf(scope) : undefined;
  const isOpen =
    origin === 'user' || (top !== undefined && isWithin(top, found.absolute) && !isSecretFile(found.absolute));
  const location: Location = found.zone === 'outside' && isOpen ? { ...found, zone: 'grant' } : found;
  const decision = decide([{ kind: 'read', location }], policy);
  if (decision.verdict !== 'allow') throw new Refusal('denied', reasonsOf(decision).join('; '));
  return location;
}
