import { MKTEMP } from './mktemp.ts';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { realPathSoFar } from '../../../base/paths.ts';
import { privatePaths } from '../../../config/folders.ts';
import { explainDenials } from '../denials.ts';
import { commandEnvironment, proxyVariables, toolVariables } from '../environment.ts';
import { furnishHome } from '../private-home.ts';
import { type Reach, isInAny, overlaps, reachOf, topmost } from '../reach.ts';
import { RunningCommands } from '../running.ts';
import type {
  ConfinedProcess,
  Sandbox,
  SandboxOptions,
  Shortfall,
  SpawnRequest,
  TemporaryFolder,
} from '../sandbox-types.ts';
import { toolchainPaths } from '../toolchains.ts';
import { openUnconfined, startInGroup } from '../unconfined.ts';
import { SYSTEM_PATHS } from './base-profile.ts';
import { type Listener, listen } from './listener.ts';
import { type ProfilePolicy, argumentsOf, generateProfile } from './profile.ts';
import { runTrial } from './trial.ts';

const SANDBOX_EXEC = '/usr/bin/sandbox-exec';
const REMEDY = 'run Paddock outside any other sandbox, or use `--sandbox off`, where commands ask first';
const GAPS = [
  'commands have no loopback of their own, so a server that one starts needs --publish PORT, and --allow-host localhost:PORT for other commands to reach it',
  'a command can learn whether a path exists, and its size and times',
  'a process that leaves its group outlives its command, still confined',
  'limits on processes and memory are not enforced',
];

/** `sandboxExec` is for tests on other systems. */
export async function openMacosSandbox(
  options: SandboxOptions,
  sandboxExec = SANDBOX_EXEC,
): Promise<Sandbox | Shortfall> {
  if (options.tier === 'basic') return { cause: 'macOS has only the full tier', remedy: 'leave out --sandbox' };
  const scratch = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'paddock-')));
  const cause = await runTrial(sandboxExec, path.join(scratch, 'trial'));
  if (cause !== undefined) {
    fs.rmSync(scratch, { recursive: true, force: true });
    return { cause, remedy: REMEDY };
  }
  const proxy = await listen((client) => options.network.serveProxy(client));
  return new SeatbeltSandbox(options, { sandboxExec, scratch, proxy });
}

interface Parts {
  readonly sandboxExec: string;
  readonly scratch: string;
  readonly proxy: Listener;
}

class SeatbeltSandbox implements Sandbox {
  readonly tier = 'full';
  readonly shortfall = undefined;
  readonly mechanism = 'Seatbelt';
  readonly gaps = GAPS;
  readonly #options: SandboxOptions;
  readonly #parts: Parts;
  readonly #home: string;
  readonly #temporary: string;
  readonly #programs: string;
  readonly #shown: readonly string[];
  readonly #unconfined: Sandbox;
  readonly #running = new RunningCommands();

  constructor(options: SandboxOptions, parts: Parts) {
    const { scope, environment } = options;
    this.#options = options;
    this.#parts = parts;
    this.#home = path.join(parts.scratch, 'home');
    this.#temporary = path.join(parts.scratch, 'tmp');
    this.#programs = path.join(parts.scratch, 'bin');
    this.#unconfined = openUnconfined(options);
    for (const folder of [this.#home, this.#temporary, this.#programs]) fs.mkdirSync(folder);
    fs.writeFileSync(path.join(this.#programs, 'mktemp'), MKTEMP, { mode: 0o755 });
    const obeyed = furnishHome(this.#home, scope, environment);
    this.#shown = topmost([
      ...SYSTEM_PATHS,
      this.#programs,
      ...toolchainPaths(scope, environment, obeyed).map(realPathSoFar),
    ]);
  }

  get temporary(): TemporaryFolder {
    return { real: this.#temporary, seenAs: this.#temporary };
  }

  exposure(): undefined {
    return undefined;
  }

  spawn(request: SpawnRequest): Promise<ConfinedProcess> {
    return request.allowance?.unconfined ? this.#unconfined.spawn(request) : this.#running.track(this.#start(request));
  }

  async close(): Promise<void> {
    await Promise.all([this.#running.endAll(), this.#unconfined.close()]);
    this.#parts.proxy.close();
    // Go's module cache has read-only folders. What stays, macOS clears from its temporary folder.
    await fs.promises.rm(this.#parts.scratch, { recursive: true, force: true }).catch(() => {});
  }

  async #start(request: SpawnRequest): Promise<ConfinedProcess> {
    const { scope, protection, network, onNotice } = this.#options;
    const { workspace } = scope;
    const reach = reachOf(scope, protection, request);
    const profile = generateProfile(this.#policyFor(request, reach));
    const argv = [this.#parts.sandboxExec, ...argumentsOf(profile), ...request.argv];
    const { folder: wanted = workspace } = request;
    const folder = isInAny([...reach.read, ...reach.write], wanted) ? wanted : this.#home;
    const proxy = new URL(`http://127.0.0.1:${this.#parts.proxy.port}`);
    const tools = toolVariables({ home: this.#home, temporary: this.#temporary, proxy }, this.#options.environment);
    const env = commandEnvironment(this.#options, request, {
      HOME: this.#home,
      TMPDIR: this.#temporary,
      ...proxyVariables(proxy.origin),
      ...tools,
    });
    env.PATH = `${this.#programs}:${env.PATH}`;
    const mayWriteProject = reach.write.some((root) => reach.projectFolders.some((own) => overlaps(root, own)));
    const check = mayWriteProject ? protection.watchCommand(reach.unlocked, reach.locked) : undefined;
    const finish = async (): Promise<string[]> => {
      const messages = [...((await check?.()) ?? []), ...network.takeRefusals()].map(({ message }) => message);
      messages.forEach((message) => onNotice?.(message));
      return messages;
    };
    const command = await startInGroup({ ...request, argv }, folder, env).catch(async (error: unknown) => {
      await finish();
      throw error;
    });
    const scratch = [this.#home, this.#temporary];
    const view = { workspace, reach, readable: this.#shown, scratch, temporary: this.#temporary };
    return {
      ...command,
      ended: command.ended.then(async (ending) => ({ ...ending, remarks: await finish() })),
      explain: (output) => explainDenials(output, view),
    };
  }

  #policyFor({ allowance = {}, output }: SpawnRequest, reach: Reach): ProfilePolicy {
    const { grants, folders } = this.#options.scope;
    const own = [this.#home, this.#temporary];
    const shared = [...grants.write, ...(allowance.write ?? [])].filter((root) => reach.write.includes(root));
    // A rule goes by name, and a command could make a missing folder under another spelling.
    for (const target of reach.private) {
      if (!fs.existsSync(target)) fs.mkdirSync(target, { recursive: true, mode: 0o700 });
    }
    return {
      reach: { ...reach, write: [...reach.write, ...own], private: topmost(privatePaths(folders)) },
      shown: this.#shown,
      ownFiles: allowance.ownFiles,
      sockets: [...own, ...shared],
      proxyPort: this.#parts.proxy.port,
      hosts: [...grants.hosts, ...(allowance.hosts ?? [])],
      published: this.#options.publish,
      terminal: output === 'inherit',
      gpu: allowance.gpu,
      trustd: this.#options.allowTrustd,
    };
  }
}
