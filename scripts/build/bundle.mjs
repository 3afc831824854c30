import { createHash } from 'node:crypto';
import fs from 'node:fs';
import vm from 'node:vm';
import zlib from 'node:zlib';
import { build } from 'esbuild';
import { NODE_BUNDLE } from '../lib/bundling.mjs';
import { inProject } from '../lib/project.mjs';

// One script rather than many modules: V8 can cache it whole, and each module in it is still evaluated only on demand.
const bundle = inProject('dist/main.cjs');
export const { metafile } = await build({
  ...NODE_BUNDLE,
  metafile: true,
  entryPoints: [inProject('src/frontends/cli/main.ts')],
  outfile: bundle,
  format: 'cjs',
  // A template's raw text cannot be escaped unless it becomes a plain string.
  supported: { 'dynamic-import': false, 'template-literal': false },
  banner: { js: '(function (require, importMetaUrl) {' },
  footer: { js: '})' },
  define: { 'import.meta.url': 'importMetaUrl' },
  legalComments: 'external',
  minifyWhitespace: true,
  minifySyntax: true,
});

// The launcher reads it as Latin-1, which is quicker. esbuild leaves other characters in regular expressions alone.
const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
const source = fs.readFileSync(bundle, 'utf8').replace(/[^\0-\x7f]/g, escape);
fs.writeFileSync(bundle, source);
const hash = createHash('sha256').update(source).digest('hex').slice(0, 16);

// In the form that the launcher reads. It suits this Node alone, so it stays out of dist/.
const parsed = new vm.Script(source).createCachedData();
const checksum = Buffer.alloc(4);
checksum.writeUInt32BE(zlib.crc32(parsed));
const parsedFolder = inProject('.cache/parsed');
fs.rmSync(parsedFolder, { recursive: true, force: true });
fs.mkdirSync(parsedFolder, { recursive: true });
const parsedFile = `${parsedFolder}/${process.version}-${process.arch}-${hash}`;
fs.writeFileSync(parsedFile, Buffer.concat([parsed, checksum]), { mode: 0o600 });

/** An `import` of one of Node's modules evaluates all its lazy parts, and `getBuiltinModule` does not. */
const lazyBuiltins = {
  name: 'lazy-builtins',
  setup(plugin) {
    plugin.onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: 'builtin' }));
    plugin.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}');`,
    }));
  },
};
// npm only warns of a Node that is too old, and the launcher's first line would then fail with a stack.
const NODE_CHECK = `if (!process.getBuiltinModule) {
  console.error('error: Paddock cannot run on Node ' + process.version + '\\nhint: install Node 20.19, 22.3 or later');
  process.exit(1);
}`;
await build({
  ...NODE_BUNDLE,
  entryPoints: [inProject('src/frontends/cli/launcher.ts')],
  outfile: inProject('dist/paddock.js'),
  banner: { js: NODE_CHECK },
  plugins: [lazyBuiltins],
  define: {
    BUNDLE_HASH: JSON.stringify(hash),
    VERSION: JSON.stringify(JSON.parse(fs.readFileSync(inProject('package.json'), 'utf8')).version),
  },
});
fs.chmodSync(inProject('dist/paddock.js'), 0o755);
