// `npm run bench [-- peers PART…]`: Paddock with every guard on, beside its peers.
import { firstCheckpoint } from './agents.ts';
import { makeWorkspace } from '../rig.ts';
import os from 'node:os';
import { interleave, median, printTable, summary } from '../measure.ts';
import { makeRepository, runToEnd } from '../rig.ts';
import { compareAgents, costOfFiles } from './agents.ts';
import { emptyNode } from './programs.ts';
import type { Row } from './row.ts';
import { compareSearch, compareServers, spawnAlone } from './tools.ts';

const small = makeRepository(20);
const PARTS: Record<string, () => Promise<Row[]>> = {
  agents: () => compareAgents(small),
  servers: () => compareServers(small),
  async large() {
    const large = makeRepository(50_000);
    return [await costOfFiles(large), await compareSearch(large)];
  },
  first: async () => [await firstCheckpoint(makeWorkspace(50_000))],
};

function cellsOf({ measure, beside, ours, theirs }: Row): string[] {
  const ratio = median(ours) / median(theirs);
  const digits = median(theirs) < 20 ? 2 : 0;

  return [measure, summary(ours, digits), `${beside}: ${summary(theirs, digits)}`, `${ratio.toFixed(2)}×`];
}

const rows: Row[] = [];
const wanted = process.argv.slice(2);
for (const [name, part] of Object.entries(PARTS)) {
  if (wanted.length === 0 || wanted.includes(name)) rows.push(...(await part()));
}
printTable([['Measure', 'Paddock', 'Beside', 'Ratio'], ...rows.map(cellsOf)]);

const node = emptyNode();
const floors = await interleave(21, {
  node: () => runToEnd(node, small),
  spawn: () => spawnAlone('/usr/bin/true', []),
});
const { peakMemory } = await runToEnd(node, small);
console.log(
  `An empty Node process: ${summary(floors.node)} ms, ${peakMemory.toFixed(0)} MiB. A bare spawn: ${summary(floors.spawn, 2)} ms.`,
);
console.log(`${os.availableParallelism()} cores, Linux ${os.release()}, load ${os.loadavg()[0]?.toFixed(1)}.`);
