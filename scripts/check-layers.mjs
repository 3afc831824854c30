// Holds the import order of docs/development/architecture.md. Cycles are the linter's job (import/no-cycle).
import fs from 'node:fs';
import path from 'node:path';
import { fail, filesBelow, inProject } from './lib/project.mjs';

const LAYERS = [
  'frontends',
  'relay',
  'update',
  'runtime',
  'agent',
  'extensions',
  'models',
  'tools',
  'undo',
  'security',
  'store',
  'config',
  'protocol',
  'base',
];
const FORBIDDEN = {
  // The relay runs on someone else's server, so it must hold no code that acts on a workspace.
  relay: ['runtime', 'agent', 'extensions', 'models', 'tools', 'undo'],
};
// A front end may name the types of any layer, and start the separate programs. All that it runs, the runtime offers.
const FRONT_END_RUNS = ['frontends', 'relay', 'update', 'runtime', 'protocol', 'base'];
const TYPE_IMPORT = /^(?:import|export) type [^;]*;/gm;
const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*['"`](\.[^'"`]*)['"`]/g;

const source = path.resolve(process.argv[2] ?? inProject('src'));
const layerOf = (file) => path.relative(source, file).split(path.sep)[0];

function violations(file) {
  const layer = layerOf(file);
  const name = path.relative(source, file);
  if (!LAYERS.includes(layer)) return [`${name} is in no known layer`];
  const targetsIn = (text) =>
    [...text.matchAll(RELATIVE_IMPORT)].map(([, specifier]) => layerOf(path.resolve(path.dirname(file), specifier)));
  const text = fs.readFileSync(file, 'utf8');
  const isAbove = (target) => LAYERS.slice(0, LAYERS.indexOf(layer)).includes(target);
  const run = layer === 'frontends' ? targetsIn(text.replace(TYPE_IMPORT, '')) : [];
  return [
    ...targetsIn(text).filter((target) => isAbove(target) || FORBIDDEN[layer]?.includes(target)),
    ...run.filter((target) => LAYERS.includes(target) && !FRONT_END_RUNS.includes(target)),
  ].map((target) => `${name} imports from ${target}/`);
}

const files = filesBelow(source).filter((file) => /\.tsx?$/.test(file));
if (files.length === 0) fail(`no source files in ${source}`, 'name the folder that holds the layers');
const found = files.flatMap(violations);
if (found.length > 0) {
  fail(`imports must point down the layers:\n  ${found.join('\n  ')}`, `the order is ${LAYERS.join(' > ')}`);
}
