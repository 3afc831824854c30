import fs from 'node:fs';
import { build } from 'esbuild';
import { NODE_BUNDLE } from '../lib/bundling.mjs';
import { inProject } from '../lib/project.mjs';

const outdir = inProject('dist/library');
fs.rmSync(outdir, { recursive: true, force: true });
export const { metafile } = await build({
  ...NODE_BUNDLE,
  entryPoints: [inProject('src/frontends/library/index.ts')],
  outdir,
  splitting: true,
  metafile: true,
});
fs.copyFileSync(inProject('src/frontends/library/api.d.ts'), inProject('dist/library/index.d.ts'));
