// Turns pi-ai's models into the rows that src/models/catalogue/index.ts reads.

/** Dollars for a million tokens of output, where vendors put the model that they mean for everyday coding. */
const EVERYDAY_PRICE = 10;
/** Snapshots, aliases, and models for something other than coding. They work by name, but are not offered. */
const SPECIAL =
  /[:~]|-\d{8}$|-\d{4}-\d\d-\d\d$|audio|voxtral|image|banana|robotics|research|healthcare|cyber|daybreak|safeguard|customtools|chat-latest/;
const EFFORTS = ['off', 'low', 'medium', 'high'];

/** Each provider's rows, best to offer first. */
export function sectionsFrom(modelsByProvider) {
  const entries = Object.entries(modelsByProvider).map(([provider, all]) => {
    const models = all.filter(({ type, id }) => type === 'chat' && !id.endsWith(':batch'));
    if (models.length === 0) throw new Error(`the source has no model of ${provider}`);
    return [provider, [...new Map(models.map((model) => [model.id, model])).values()]];
  });
  // A gateway has hundreds of models. Those that the makers' own lists lead with come first there too.
  const leaders = entries.map(([, models]) => ranked(models, [])[0].id).filter((id) => !id.includes('/'));
  return Object.fromEntries(entries.map(([provider, models]) => [provider, ranked(models, leaders).map(rowOf)]));
}

function ranked(models, leaders) {
  const offered = models.filter(({ id }) => !SPECIAL.test(id));
  const isCurrent = ({ id }) =>
    !SPECIAL.test(id) &&
    !offered.some((other) => familyOf(other.id) === familyOf(id) && versionOf(other.id) > versionOf(id));
  const brandOf = (id) => /^([^/]*\/)?[a-z]*/.exec(id)[0];
  const generationOf = (id) => Math.floor(versionOf(id)) || Infinity;
  const isBehind = ({ id }) =>
    offered.some((other) => brandOf(other.id) === brandOf(id) && Math.floor(versionOf(other.id)) > generationOf(id));
  const plain = (id) => id.replace(/.*\//, '').replaceAll('.', '-');
  const lead = ({ id }) => leaders.map(plain).indexOf(plain(id)) + 1 || leaders.length + 1;
  const distance = ({ cost }) => Math.abs(Math.log((cost.output || 0.001) / EVERYDAY_PRICE));
  return models
    .map((model) => ({ ...model, isCurrent: isCurrent(model), isBehind: isBehind(model) }))
    .sort(
      (a, b) =>
        b.isCurrent - a.isCurrent ||
        (a.id.includes('/') && lead(a) - lead(b)) ||
        a.isBehind - b.isBehind ||
        a.id.includes('preview') - b.id.includes('preview') ||
        b.reasoning - a.reasoning ||
        distance(a) - distance(b) ||
        versionOf(b.id) - versionOf(a.id) ||
        a.id.length - b.id.length ||
        a.id.localeCompare(b.id, 'en'),
    );
}

/** The name without its version. A size, such as 20b, is part of the family. */
function familyOf(id) {
  return id.replace(/-preview|-?v?\d+([.-]\d+)*(?![\d.]*b\b)o?/g, '').replace(/-latest$/, '');
}

/** A date such as 2512 counts as older than any numbered version, and "latest" as between the two. */
function versionOf(id) {
  const [major, minor = 0, patch = 0] = /\d+([.-]\d+)*(?![\d.]*b\b)/.exec(id)?.[0].split(/[.-]/) ?? [];
  if (major === undefined) return id.endsWith('latest') ? 0.9 : 0;
  return major > 99 ? major / 1e4 : Number(major) + (minor > 99 ? minor / 1e8 : minor / 100) + patch / 1e8;
}

function rowOf({ id, contextWindow, maxTokens, reasoning, input, thinkingLevelMap = {}, cost, isCurrent }) {
  if (!(contextWindow > 0 && maxTokens > 0)) throw new Error(`the source gives ${id} no limits`);
  const efforts = reasoning ? EFFORTS.filter((effort) => thinkingLevelMap[effort] !== null) : [];
  const letters = [isCurrent && 'c', input.includes('image') && 'i', ...efforts.map(([letter]) => letter)];
  // The source writes 0 where a cache has no price of its own, and for a router, whose price is that of the model it picks.
  const prices = [cost, ...(cost.tiers ?? [])].map((tier) => [
    tier.inputTokensAbove ?? 0,
    tier.input,
    tier.cacheRead || tier.input,
    tier.cacheWrite || tier.input,
    tier.output,
  ]);
  return [id, contextWindow, maxTokens, letters.filter(Boolean).join(''), ...(cost.output > 0 ? prices : [])];
}
