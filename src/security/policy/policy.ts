import type { RuleLists, Settings } from '../../config/settings.ts';
import type { Permit } from '../../protocol/questions.ts';
import type { Policy } from './decide.ts';
import { valuesOf } from './permits.ts';
import { type Rules, compileRules } from './rules/compile.ts';

const compiled = new WeakMap<RuleLists, { readonly key: string; readonly rules: Rules }>();

/** What the settings allow, widened by `answered`. Throws for a rule that cannot be read. */
export function policyOf({ scope, rules, mode }: Settings, answered: readonly Permit[] = [], flagged = false): Policy {
  const allow = valuesOf(answered, 'rule');
  const key = allow.join('\0');
  let entry = compiled.get(rules);
  if (entry?.key !== key) {
    entry = { key, rules: compileRules({ ...rules, allow: [...rules.allow, ...allow] }) };
    compiled.set(rules, entry);
  }
  const secrets = scope.grants.secrets.map((value): Permit => ({ kind: 'secret', value }));
  return { mode, flagged, rules: entry.rules, permits: [...hostPermits(scope.grants.hosts), ...secrets, ...answered] };
}

/** For a helper process, which reaches these hosts and has nothing of a chat's. */
export function onlyHosts(hosts: readonly string[]): Policy {
  return { mode: 'auto', flagged: false, rules: compileRules({}), permits: hostPermits(hosts) };
}

function hostPermits(hosts: readonly string[]): Permit[] {
  return hosts.map((value) => ({ kind: 'host', value }));
}
