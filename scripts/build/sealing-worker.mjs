import { build } from 'esbuild';
import { NODE_BUNDLE } from '../lib/bundling.mjs';
import { inProject } from '../lib/project.mjs';

await build({
  ...NODE_BUNDLE,
  entryPoints: [inProject('src/undo/tracking/sealing-worker.ts')],
  outfile: inProject('dist/sealing-worker.mjs'),
});
