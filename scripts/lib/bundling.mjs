import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { inProject } from './project.mjs';

/** esbuild options for everything that runs under Node. */
export const NODE_BUNDLE = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  // These two ship native files, so they stay in node_modules.
  external: ['libsql', '@vscode/ripgrep'],
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: "import { createRequire as __require_from } from 'node:module'; const require = __require_from(import.meta.url);",
  },
  logLevel: 'warning',
};

/** Imports a TypeScript module of the project, which Node 20 cannot do by itself. */
export async function importSource(file) {
  const { build } = await import('esbuild');
  const outfile = inProject('.cache/sources', `${path.parse(file).name}.mjs`);
  await build({ ...NODE_BUNDLE, entryPoints: [inProject(file)], outfile });
  return import(pathToFileURL(outfile).href);
}
