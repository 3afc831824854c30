import { createHash } from 'node:crypto';
import fs from 'node:fs';
import vm from 'node:vm';
import zlib from 'node:zlib';
import { build } from 'esbuild';
import { NODE_BUNDLE, importSource } from '../lib/bundling.mjs';
import { inProject } from '../lib/project.mjs';

/** Large, and of no use to most runs. Each becomes a script of its own, which is read only when it is needed. */
const SET_APART = [
  '@agentclientprotocol/sdk',
  '@earendil-works/pi-tui',
  '@hpke/core',
  '@huggingface/gguf',
  '@modelcontextprotocol/client',
  '@modelcontextprotocol/server',
  '@peculiar/x509',
  'html-to-text',
  'oidc-provider',
  'pg',
  'rate-limiter-flexible',
  'tar',
  'unbash',
  'yaml',
];
const scripts = inProject('dist/scripts');
const parsedFolder = inProject('.cache/parsed');
// A running Paddock holds the old scripts open, so they are not overwritten.
for (const folder of [scripts, parsedFolder]) {
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
}
export const metafile = { inputs: {} };

/** An `import` of one of Node's modules would evaluate its lazy parts, and copy its properties for each importing file. */
const sharedBuiltins = {
  name: 'shared-builtins',
  setup(plugin) {
    plugin.onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === 'require-call' ? undefined : { path, namespace: 'builtin' },
    );
    plugin.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => {
      const exported = Object.keys(process.getBuiltinModule(path)).map(
        (name) => `const _${name} = /* @__PURE__ */ (() => whole.${name})(); export { _${name} as ${name} };`,
      );
      return {
        contents: `const whole = process.getBuiltinModule('${path}'); export default whole; ${exported.join('')}`,
      };
    });
  },
};

/** One script rather than many modules: V8 can cache it whole, and each module in it is still evaluated only on demand. */
async function buildScript(name, options) {
  const outfile = `${scripts}/${name}.cjs`;
  const built = await build({
    ...NODE_BUNDLE,
    metafile: true,
    outfile,
    format: 'cjs',
    // A template's raw text cannot be escaped unless it becomes a plain string.
    supported: { 'dynamic-import': false, 'template-literal': false },
    banner: { js: '(function (require, module, importMetaUrl) {' },
    footer: { js: '})' },
    define: { 'import.meta.url': 'importMetaUrl' },
    legalComments: 'external',
    minifyWhitespace: true,
    minifySyntax: true,
    ...options,
  });
  Object.assign(metafile.inputs, built.metafile.inputs);

  // The launcher reads it as Latin-1, which is quicker. esbuild leaves other characters in regular expressions alone.
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const text = fs.readFileSync(outfile, 'utf8').replace(/[^\0-\x7f]/g, escape);
  const hash = createHash('sha256').update(text).digest('hex').slice(0, 16);
  const source = `${text}//${hash}`;
  fs.writeFileSync(outfile, source);

  // In the form that the launcher reads. It suits this Node alone, so it stays out of dist/.
  const parsed = new vm.Script(source).createCachedData();
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32BE(zlib.crc32(parsed));
  fs.writeFileSync(`${parsedFolder}/${process.version}-${process.arch}-${hash}`, Buffer.concat([parsed, checksum]), {
    mode: 0o600,
  });
}

const scriptOf = (name) => name.replace('@', '').replace('/', '.');
/** What the source imports of each such package. */
const imported = new Map(SET_APART.map((name) => [name, new Set()]));
const setApart = {
  name: 'set-apart',
  setup(plugin) {
    plugin.onResolve({ filter: new RegExp(`^(${SET_APART.join('|')})(/|$)`) }, ({ path }) => ({
      path,
      namespace: 'apart',
    }));
    plugin.onLoad({ filter: /./, namespace: 'apart' }, ({ path }) => {
      const name = SET_APART.find((each) => `${path}/`.startsWith(`${each}/`));
      imported.get(name).add(path);
      return { contents: `module.exports = require('script:${scriptOf(name)}')['${path}']();` };
    });
  },
};
/** `require` loads lazily, but would pick another of a package's builds than the source's `import` means. */
const asImported = {
  name: 'as-imported',
  setup(plugin) {
    plugin.onResolve({ filter: /^import:/ }, ({ path }) => ({
      path: path.slice('import:'.length),
      namespace: 'import',
    }));
    plugin.onLoad({ filter: /./, namespace: 'import' }, ({ path }) => ({
      contents: `export * from '${path}';`,
      resolveDir: inProject('src'),
    }));
  },
};
const { LEAN_COMMANDS } = await importSource('src/frontends/cli/command-list.ts');
const onlyLeanCommands = {
  name: 'only-lean-commands',
  setup(plugin) {
    const loaders = LEAN_COMMANDS.map((name) => `${name}: () => import('./commands/${name}.ts')`);
    plugin.onLoad({ filter: /load-command\.ts$/ }, () => ({
      contents: `export const loadCommand = (name) => ({ ${loaders.join(', ')} })[name]();`,
    }));
  },
};
const program = {
  entryPoints: [inProject('src/frontends/cli/main.ts')],
  external: [...NODE_BUNDLE.external, 'script:*'],
};
await Promise.all([
  buildScript('main', { ...program, plugins: [setApart, sharedBuiltins] }),
  buildScript('lean', { ...program, plugins: [onlyLeanCommands, setApart, sharedBuiltins] }),
]);
await Promise.all(
  [...imported].map(([name, paths]) => {
    const loaders = [...paths]
      .map(String)
      .sort()
      .map((path) => `'${path}': () => require('import:${path}')`);
    const stdin = { contents: `module.exports = { ${loaders.join(', ')} };`, resolveDir: inProject('src') };
    return buildScript(scriptOf(name), { stdin, plugins: [asImported] });
  }),
);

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
  plugins: [sharedBuiltins],
  define: {
    VERSION: JSON.stringify(JSON.parse(fs.readFileSync(inProject('package.json'), 'utf8')).version),
  },
});
fs.chmodSync(inProject('dist/paddock.js'), 0o755);
