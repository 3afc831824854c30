import { standingInstructions } from '../../agent/instructions.ts';
import { redactorFor } from '../../security/secrets/open-redactor.ts';
import { protectionOf } from '../../security/sandbox/confine.ts';
import { policyOf } from '../../security/policy/policy.ts';
import { planImport } from '../import/index.ts';
import { oneLine } from '../../base/terminal-text.ts';
import { messageOf } from '../../base/errors.ts';
import { listHooks } from '../../extensions/hooks/list.ts';
import { discover } from '../../extensions/markdown/discover.ts';
import { createWorkspace } from '../../security/files/index.ts';
import { counted } from '../../base/wording.ts';
import { admitUnasked, readUnasked } from '../../security/gate/unasked.ts';
import type { Settings } from '../../config/settings.ts';
import type { Check } from './check.ts';

const MAX_BYTES = 1024 * 1024;

/** All that a chat here would load, from where, and what it would leave out. */
export async function checkExtensions(settings: Settings): Promise<Check[]> {
  const { scope, environment } = settings;
  const problems: string[] = [];
  const { boundary } = createWorkspace({ scope, classifier: protectionOf(scope), rememberHashes: false });
  const reader = { scope, boundary, policy: policyOf(settings), redactor: redactorFor(environment) };
  const instructions = standingInstructions(Infinity, {
    ...reader,
    readInstructions: (name, origin) => readUnasked(reader, name, origin, MAX_BYTES),
    scan: () => undefined,
    notify: (_, message) => problems.push(message),
  });
  const { definitions, broken, shadowed } = await discover(scope);
  const hooks = listHooks(settings);
  const admitted = definitions.filter(({ file, origin }) => {
    try {
      return admitUnasked(reader, file, origin);
    } catch (error) {
      return void problems.push(`${file}: ${messageOf(error)}`);
    }
  });
  problems.push(...hooks.problems, ...broken.map(({ file, reason }) => `${file}: ${reason}`));
  const ok = (name: string, detail: string): Check => ({ name, status: 'ok', detail: oneLine(detail) });
  const importable = planImport(settings).taken.length;
  return [
    ...instructions.flatMap(({ files }) => files.map((file) => ok('instructions', file))),
    ...admitted.map(({ kind, name, file }) => ok(kind, `${name}, from ${file}`)),
    ...hooks.hooks.map(({ event, command, origin }) =>
      ok('hook', `${event}: ${command}, from the ${origin}'s settings`),
    ),
    ...instructions.flatMap(({ files, passedOver }) =>
      passedOver.map((file) => ok('left out', `${file}: ${files[0]} takes its place`)),
    ),
    ...shadowed.map(({ file, kind, name }) => ok('left out', `${file}: another ${kind} is named ${name}`)),
    ...(importable > 0
      ? [ok('left out', `${counted(importable, 'setting')} of Claude Code or Codex, until you run \`paddock import\``)]
      : []),
    ...problems.map((detail): Check => ({
      name: 'left out',
      status: 'warning',
      detail: oneLine(detail),
      remedy: 'mend or remove it',
    })),
  ];
}
