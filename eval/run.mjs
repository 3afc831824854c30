// `npm run eval -- OPTION…` builds Paddock and the evaluation, and runs that with loopback alone.
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { Worker } from 'node:worker_threads';
import { NODE_BUNDLE } from '../scripts/lib/bundling.mjs';
import { runIsolated } from '../scripts/lib/isolate.mjs';
import { prepare } from '../scripts/lib/prepare.mjs';
import { fail, inProject, step } from '../scripts/lib/project.mjs';

prepare();
const outfile = inProject('.cache/eval.mjs');
const { build } = await import('esbuild');
await build({ ...NODE_BUNDLE, entryPoints: [inProject('eval/main.ts')], outfile });

// Two options need the network, so they are prepared out here.
const options = { agents: { type: 'string' }, 'base-url': { type: 'string' } };
const { agents, 'base-url': baseUrl } = parseArgs({ options, strict: false }).values;
if (String(agents).split(',').includes('pi')) step('bash', ['bench/peers/setup.sh'], 'pi needs npm and Linux x64');
if (baseUrl && !(/^https?:/.test(baseUrl) && URL.canParse(baseUrl))) {
  fail('--base-url is no HTTP address', 'write it like http://127.0.0.1:8080/v1');
}
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'paddock-bridge-'));
const socketPath = path.join(folder, 'server');
if (baseUrl) await once(new Worker(inProject('eval/bridge.mjs'), { workerData: { baseUrl, socketPath } }), 'message');

const passed = Object.entries(process.env).filter(([name]) => /^(LLAMA_ARG_.*|PADDOCK_API_KEY)$/.test(name));
const code = runIsolated([process.execPath, outfile, ...process.argv.slice(2)], {
  ...Object.fromEntries(passed),
  INIT_CWD: process.env.INIT_CWD ?? process.cwd(),
  PADDOCK_EVAL_BRIDGE: socketPath,
});
fs.rmSync(folder, { recursive: true });
process.exit(code);
