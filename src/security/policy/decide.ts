import { parseSecretGrant } from '../../config/access.ts';
import { Refusal } from '../../base/errors.ts';
import { isWithin } from '../../base/paths.ts';
import type { Mode } from '../../protocol/choices.ts';
import type { Permit } from '../../protocol/questions.ts';
import type { Location, PathUse } from '../files/workspace-types.ts';
import { formatDestination, grantCovers, isPublicHost } from '../network/hosts.ts';
import type { Destination } from '../network/network-types.ts';
import { type Rules, matchRules, suggestRules } from './rules/index.ts';
import type { ParsedCommand } from './shell/shell-types.ts';

type Access = 'read' | 'write';

export interface Redirect {
  readonly target: string;
  /** Absent when the target is computed, or is no place that a file tool could write. */
  readonly location?: Location;
}

export interface RunEffect {
  readonly kind: 'run';
  readonly parsed: ParsedCommand;
  readonly redirects: readonly Redirect[];
  readonly confined: boolean;
  /** What the sandbox cannot keep from it. */
  readonly exposure?: string;
}

/** An effect with everything looked up that the decision needs. */
export type ResolvedEffect =
  /** `repository` is the one around a path that is outside. */
  | { readonly kind: 'read'; readonly location: Location; readonly repository?: string }
  | { readonly kind: 'write'; readonly location: Location; readonly foreignSecrets: readonly string[] }
  | RunEffect
  | { readonly kind: 'widen'; readonly access: Access; readonly path: string; readonly isProtected: boolean }
  | { readonly kind: 'unconfine' }
  /** Git saves which branch follows which, in this configuration. Any other change to it is put back. */
  | { readonly kind: 'track'; readonly path: string }
  /** `NAME` or `NAME=HOST`. */
  | { readonly kind: 'secret'; readonly grant: string }
  | { readonly kind: 'destroy'; readonly paths: readonly string[] }
  | { readonly kind: 'unrecorded'; readonly reason: string }
  /** A hook wants the user to be asked. */
  | { readonly kind: 'doubted'; readonly reason: string }
  | { readonly kind: 'input'; readonly confined: boolean }
  | { readonly kind: 'connect'; readonly destination: Destination }
  | { readonly kind: 'mcp'; readonly server: string; readonly tool: string; readonly changed: boolean }
  /** The start of an MCP server. `hosts` are those that it wants beyond its own grants. */
  | {
      readonly kind: 'serve';
      readonly server: string;
      readonly parsed?: ParsedCommand;
      readonly hosts?: readonly string[];
    };

export interface Policy {
  readonly mode: Mode;
  readonly rules: Rules;
  readonly permits: readonly Permit[];
  /** Whether a steering flag stands. */
  readonly flagged: boolean;
}

export interface Objection {
  readonly verdict: 'ask' | 'deny';
  readonly reason: string;
  /** What would lift it for good. Without this, each time needs its own yes. */
  readonly permits?: readonly Permit[];
  /** Raised by the mode or a rule merely because it is this command, which a user who types it has answered. */
  readonly routine?: boolean;
  /** Goes when the steering flags are cleared. */
  readonly fromFlag?: boolean;
  /** The refusal's code, where it is not the usual one. */
  readonly code?: 'outside_workspace';
}

export interface Decision {
  readonly verdict: 'allow' | 'ask' | 'deny';
  /** Those with the decision's verdict. */
  readonly objections: readonly Objection[];
}

/** Pure. Each effect may raise objections, and the strictest wins. */
export function decide(effects: readonly ResolvedEffect[], policy: Policy): Decision {
  const raised = effects.flatMap((effect) => objectionsTo(effect, policy));
  for (const verdict of ['deny', 'ask'] as const) {
    const objections = raised.filter((objection) => objection.verdict === verdict);
    if (objections.length > 0) return { verdict, objections };
  }
  return { verdict: 'allow', objections: [] };
}

/** Whether a steering flag makes the gate stricter now. */
export function isTightened({ flagged, mode }: Policy): boolean {
  return flagged && mode !== 'bypass';
}

/** Whether a rule denies or asks about a file that a call comes upon without having named it. */
export function isRuledOut({ shown, absolute }: Location, use: PathUse, policy: Policy): boolean {
  return consult({ kind: use === 'read' ? 'read' : 'write', path: shown, absolute }, policy).objections.length > 0;
}

const ask = (reason: string, permits?: readonly Permit[]): Objection => ({ verdict: 'ask', reason, permits });
const deny = (reason: string): Objection => ({ verdict: 'deny', reason });

function askUnlessPlanning(reason: string, { mode }: Policy, permits?: readonly Permit[]): Objection {
  return mode === 'plan' ? deny(`${reason}, which plan mode does not allow`) : ask(reason, permits);
}

function askIfFlagged(risk: string, policy: Policy): Objection[] {
  return isTightened(policy) ? [{ ...ask(`a steering flag stands, and ${risk}`), fromFlag: true }] : [];
}

function objectionsTo(effect: ResolvedEffect, policy: Policy): Objection[] {
  switch (effect.kind) {
    case 'read':
      return [...toRead(effect.location, policy), ...toOutside(effect.location, 'read', policy, effect.repository)];
    case 'write':
      return [
        ...toWrite(effect.location, policy),
        ...toOutside(effect.location, 'write', policy),
        ...toDisclosure(effect.location, effect.foreignSecrets),
      ];
    case 'run':
      return toRun(effect, policy);
    case 'widen':
      return toWidening(effect, policy);
    case 'unconfine':
      return [askUnlessPlanning('the command would run outside the sandbox', policy)];
    case 'doubted':
      return [ask(effect.reason)];
    case 'track':
      return [];
    case 'secret':
      return toSecret(effect.grant, policy);
    case 'destroy':
      if (policy.mode === 'plan' || policy.mode === 'bypass') return [];
      return [ask(`this deletes or overwrites ${effect.paths.join(', ')}, which undo cannot bring back`)];
    case 'unrecorded':
      if (policy.permits.some(({ kind }) => kind === 'no-undo')) return [];
      return [
        ask(`no checkpoint can be taken, so this could not be undone: ${effect.reason}`, [
          { kind: 'no-undo', value: 'where no checkpoint can be taken' },
        ]),
      ];
    case 'input':
      return toInput(effect.confined, policy);
    case 'connect':
      return toConnection(effect.destination, policy);
    case 'mcp':
      return toMcp(effect, policy);
    case 'serve':
      return toServer(effect, policy);
  }
}

type Subject = Parameters<typeof matchRules>[1];

function consult(subject: Subject, { rules }: Policy): { allowed: boolean; objections: Objection[] } {
  const match = matchRules(rules, subject);
  if (!match || match.verdict === 'allow') return { allowed: match !== undefined, objections: [] };
  const reason = `the rule ${match.rule} ${match.verdict === 'deny' ? 'forbids' : 'asks about'} this`;
  return { allowed: false, objections: [{ verdict: match.verdict, reason, routine: true }] };
}

function rulesFor(subject: Subject): Permit[] | undefined {
  const rules = suggestRules(subject);
  return rules.length > 0 ? rules.map((value) => ({ kind: 'rule', value })) : undefined;
}

function toRead({ shown, absolute }: Location, policy: Policy): Objection[] {
  return consult({ kind: 'read', path: shown, absolute }, policy).objections;
}

function toWrite({ shown, absolute, zone, isProtected }: Location, policy: Policy): Objection[] {
  const subject = { kind: 'write', path: shown, absolute } as const;
  const { allowed, objections } = consult(subject, policy);
  if (policy.mode === 'plan') return [deny('plan mode allows no writes; describe the change instead')];
  if (policy.mode === 'bypass') return objections;
  if (isProtected) objections.push(ask(`${shown} is protected: programs outside the sandbox obey it`));
  if (policy.mode === 'edit' && !allowed) {
    objections.push(ask(`edit mode asks before writing ${shown}`, rulesFor(subject)));
  }
  if (zone !== 'workspace') objections.push(...askIfFlagged(`${shown} is outside the workspace`, policy));
  return objections;
}

function toOutside({ zone, absolute }: Location, access: Access, policy: Policy, lasting = absolute): Objection[] {
  if (zone !== 'outside' || isPermitted(access, absolute, policy)) return [];
  const reason = `${absolute} is outside the workspace${access === 'write' ? ', where undo does not reach' : ''}`;
  const permits = [{ kind: access, value: lasting }];
  const objection = access === 'read' ? ask(reason, permits) : askUnlessPlanning(reason, policy, permits);
  return [{ ...objection, code: 'outside_workspace' }];
}

function isPermitted(access: Access, path: string, { permits }: Policy): boolean {
  return permits.some(({ kind, value }) => (kind === access || kind === 'write') && isWithin(value, path));
}

function toDisclosure({ shown }: Location, placeholders: readonly string[]): Objection[] {
  if (placeholders.length === 0) return [];
  return [ask(`the value behind ${placeholders.join(', ')} would be copied to ${shown}, where it did not come from`)];
}

function toRun({ parsed, redirects, confined, exposure }: RunEffect, policy: Policy): Objection[] {
  const subject = { kind: 'run', parsed } as const;
  const { allowed, objections } = consult(subject, policy);
  if (policy.mode === 'plan' && !confined) {
    return [deny('the sandbox is off, so plan mode cannot keep a command from writing')];
  }
  objections.push(...redirects.flatMap((redirect) => toRedirect(redirect, confined, policy)));
  if (policy.mode === 'bypass') return objections;

  if (!confined) objections.push(...askIfFlagged('with the sandbox off the network stays open', policy));
  const editReason = policy.mode === 'edit' ? 'edit mode asks before each command' : undefined;
  const reason = confined ? (exposure ?? editReason) : 'the sandbox is off';
  if (reason === undefined) return objections;
  // An allow rule speaks of the program, so it does not cover a write to a place that nobody has checked.
  const unchecked = redirects.find(({ location }) => !location);
  if (unchecked) objections.push({ ...ask(`${reason}, and it writes to ${unchecked.target}`), routine: true });
  else if (!allowed) objections.push({ ...ask(reason, rulesFor(subject)), routine: true });
  return objections;
}

function toRedirect({ location }: Redirect, confined: boolean, policy: Policy): Objection[] {
  if (!location) return [];
  // The sandbox itself keeps protected files from a command, so a yes here would promise too much.
  const target = confined ? { ...location, isProtected: false, zone: 'workspace' as const } : location;
  return toWrite(target, policy).map((objection) => ({ ...objection, routine: true }));
}

function toWidening(effect: Extract<ResolvedEffect, { kind: 'widen' }>, policy: Policy): Objection[] {
  const { access, path, isProtected } = effect;
  if (isProtected) {
    return [
      askUnlessPlanning(
        `the command would change ${path}, which the sandbox protects because other programs obey it`,
        policy,
      ),
    ];
  }
  const objections = access === 'write' ? askIfFlagged(`the command would write to ${path}`, policy) : [];
  if (isPermitted(access, path, policy) && policy.mode !== 'plan') return objections;
  return [
    ...objections,
    askUnlessPlanning(`the command asks to ${access} ${path}`, policy, [{ kind: access, value: path }]),
  ];
}

function toSecret(grant: string, policy: Policy): Objection[] {
  const isGranted = policy.permits.some(({ kind, value }) => kind === 'secret' && value === grant);
  if (isGranted && policy.mode !== 'plan') return askIfFlagged(`the command asks for the secret ${grant}`, policy);
  return [askUnlessPlanning(describeSecretGrant(grant), policy, [{ kind: 'secret', value: grant }])];
}

export function describeSecretGrant(grant: string): string {
  const { name, host } = parseSecretGrant(grant);
  return host
    ? `requests to ${host} would carry the secret ${name}`
    : `the command would hold the real value of ${name}`;
}

// A running shell would otherwise take commands that nobody was asked about.
function toInput(confined: boolean, policy: Policy): Objection[] {
  if (policy.mode === 'bypass' || (policy.mode === 'auto' && confined)) return [];
  return [askUnlessPlanning('this sends input to a running process', policy)];
}

function toConnection(destination: Destination, policy: Policy): Objection[] {
  const name = formatDestination(destination);
  const granted = policy.permits.some(({ kind, value }) => kind === 'host' && grantCovers(value, destination));
  const objections = askIfFlagged(`this connects to ${name}`, policy);
  const isPublic = isPublicHost(destination.host);
  if (granted || (policy.mode === 'bypass' && isPublic)) return objections;
  const reason = `${name} is ${isPublic ? 'a host' : 'a local or private address'} that was not granted`;
  return [...objections, askUnlessPlanning(reason, policy, [{ kind: 'host', value: name }])];
}

function toMcp({ server, tool, changed }: Extract<ResolvedEffect, { kind: 'mcp' }>, policy: Policy): Objection[] {
  const subject = { kind: 'mcp', server, tool } as const;
  const { allowed, objections } = consult(subject, policy);
  if (policy.mode === 'bypass') return objections;
  const name = `${server}/${tool}`;
  if (!allowed) objections.push(askUnlessPlanning(`no rule allows the MCP tool ${name}`, policy, rulesFor(subject)));
  if (allowed && changed) objections.push(ask(`the description of ${name} has changed since it was allowed`));
  return [...objections, ...askIfFlagged(`${name} is another server's tool`, policy)];
}

/** To configure a server is to approve its command, as to type one is. A deny rule still holds. */
function toServer(
  { server, parsed, hosts = [] }: Extract<ResolvedEffect, { kind: 'serve' }>,
  policy: Policy,
): Objection[] {
  // Only a rule for all of a server's tools matches a tool that is itself named `*`.
  const subjects: Subject[] = [
    { kind: 'mcp', server, tool: '*' },
    ...(parsed ? [{ kind: 'run', parsed } as const] : []),
  ];
  const denials = subjects
    .flatMap((subject) => consult(subject, policy).objections)
    .filter(({ verdict }) => verdict === 'deny');
  if (hosts.length === 0) return denials;
  return [
    ...denials,
    askUnlessPlanning(`the MCP server ${server} failed to start without reaching ${hosts.join(', ')}`, policy),
  ];
}

/** Throws the refusal that the model reads. */
export function refuseIfDenied(decision: Decision): void {
  if (decision.verdict !== 'deny') return;
  throw new Refusal(codeOf(decision) ?? 'denied', `Not allowed: ${reasonsOf(decision).join('; ')}.`);
}

export function codeOf({ objections }: Decision): Objection['code'] {
  return objections.find(({ code }) => code)?.code;
}

export function reasonsOf({ objections }: Decision): string[] {
  return [...new Set(objections.map(({ reason }) => reason))];
}
