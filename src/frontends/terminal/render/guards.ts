import path from 'node:path';
import manifest from '../../../../package.json' with { type: 'json' };
import { isWithin } from '../../../base/paths.ts';
import { counted } from '../../../base/wording.ts';
import type { Settings } from '../../../config/settings.ts';
import { MODE_MEANINGS, TIER_NAMES } from '../../views/describe.ts';
import type { Chat } from '../chat.ts';
import { type Block, type Fact, brief, hang, table } from '../ui/layout.ts';
import { bold, dim, green, yellow } from '../ui/style.ts';
import { warning } from './items.ts';
import { TIER_PAINTS } from './status.ts';

const OTHER_HOSTS = { plan: 'denied', edit: 'ask first', auto: 'ask first', bypass: 'open if public' } as const;

export function welcome(chat: Chat): Block {
  const { settings, checkout } = chat;
  const title = `${bold('Paddock')} ${dim(manifest.version)}  ${shortPath(settings.scope.workspace, settings)}`;
  const facts = guardFacts(chat);
  const warnings = checkout.takeWarnings().map(({ message }) => message.replace('`paddock trust`', '/trust'));
  const flags = checkout.flags.standing().length;
  if (flags > 0) warnings.push(`The gate is stricter here, because of ${counted(flags, 'steering flag')} (/flags).`);
  return (width) => [
    '',
    ...hang(green('▣ '), title, width),
    ...table(facts, width),
    ...warnings.flatMap((message) => warning(message)(width)),
  ];
}

/** What confines commands, where they reach, and how to mend a weaker tier. */
export function guardFacts(chat: Chat): Fact[] {
  const { settings, confinement } = chat;
  const mode: Fact = ['Mode', `${settings.mode}: ${MODE_MEANINGS[settings.mode].toLowerCase()}`];
  if (!confinement) return [mode];
  const { tier, mechanism, shortfall, gaps } = confinement;
  const isConfined = tier === 'full' || tier === 'basic';
  const meaning = { off: 'commands run with all your rights', unavailable: 'commands are refused' };
  const facts: Fact[] = [
    ['Commands', `${TIER_PAINTS[tier](TIER_NAMES[tier])}: ${isConfined ? brief(mechanism) : meaning[tier]}`],
    ['Because', yellow(brief(shortfall?.cause ?? ''))],
    ['Remedy', brief(shortfall?.remedy ?? ''), 'to copy'],
    ...gaps.map((gap): Fact => ['Gap', yellow(brief(gap))]),
    ...(isConfined ? reachFacts(chat) : []),
    mode,
  ];
  return facts.filter(([, value]) => value !== '');
}

function reachFacts({ settings, checkout, live }: Chat): Fact[] {
  const { mode, scope } = settings;
  const listed = (paths: readonly string[]): string[] => paths.map((name) => shortPath(name, settings));
  const permits = live.gate?.policy().permits ?? checkout.permits;
  const hosts = [
    ...new Set([...scope.grants.hosts, ...permits.flatMap(({ kind, value }) => (kind === 'host' ? value : []))]),
  ];
  return [
    ['Writes', mode === 'plan' ? 'none' : ['this workspace', ...listed(scope.grants.write)].join(', ')],
    ['Also reads', listed(scope.grants.read).join(', ')],
    ['Hosts', (hosts.length > 0 ? `${brief(hosts.join(', '))}; others ` : '') + OTHER_HOSTS[mode]],
  ];
}

function shortPath(name: string, { scope }: Settings): string {
  const { home } = scope.folders;
  return brief(isWithin(home, name) ? path.join('~', path.relative(home, name)) : name);
}
