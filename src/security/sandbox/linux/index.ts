import { remedyForProtected, watchLockedPaths } from '../protected-writes.ts';
import { type PackageCaches, cachesFolder, takeCaches } from '../package-caches.ts';
import type { Intervention } from '../../protection/protection-types.ts';
import { GitWrapper } from './git-wrapper.ts';
import type { Environment } from '../../../config/folders.ts';
import { namesOf } from '../../stand-ins/index.ts';
import { explainRejection, watchForCopies } from '../../stand-ins/labels.ts';
import { WriteLog } from './write-log.ts';
import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../../base/errors.ts';
import { repositoryAround } from '../../protection/git-layout.ts';
import { explainDenials } from '../denials.ts';
import { CERTIFICATE_VARIABLES, commandEnvironment, proxyVariables, toolVariables } from '../environment.ts';
import { isInAny, overlaps, reachOf } from '../reach.ts';
import { RunningCommands } from '../running.ts';
import type {
  ConfinedProcess,
  Sandbox,
  SandboxOptions,
  Servers,
  Shortfall,
  SpawnRequest,
  TemporaryFolder,
} from '../sandbox-types.ts';
import { openUnconfined } from '../unconfined.ts';
import { basicLayout, exposureOf } from './basic-layout.ts';
import { fullLayout } from './full-layout.ts';
import { type Launched, findGuardian, launch } from './guardian.ts';
import { Holder, type LinuxTier } from './holder.ts';
import { type Arrangement, type Layout, rule, rules } from './layout.ts';
import { PortForwards, type OpenForwards, PROXY_URL } from './port-forwards.ts';
import { NO_GUARDIAN, gapsOf, withoutAnyTier, withoutFullTier } from './remedies.ts';
import { serversIn, serversInside } from './servers.ts';
import { Spares } from './spares.ts';
import { asChild, throughLauncher } from './starters.ts';

/** A tier that has passed its trial. */
interface Proven {
  readonly tier: LinuxTier;
  readonly guardian: string;
  readonly holder: Holder;
  readonly abi: number;
}

export async function openLinuxSandbox(options: SandboxOptions): Promise<Sandbox | Shortfall> {
  const guardian = findGuardian(options);
  if (!guardian) return NO_GUARDIAN;
  let shortfall: Shortfall | undefined;
  if (options.tier !== 'basic') {
    const full = await tryTier('full', guardian, options);
    if (typeof full !== 'string') return new LinuxSandbox(options, full, undefined);

    shortfall = withoutFullTier(full, guardian);
    if (options.tier === 'full') return shortfall;
  }
  const basic = await tryTier('basic', guardian, options);
  return typeof basic === 'string' ? withoutAnyTier(basic) : new LinuxSandbox(options, basic, shortfall);
}

/** Does all that a command would, since some systems let a user namespace be created and only refuse its use. */
async function tryTier(tier: LinuxTier, guardian: string, options: SandboxOptions): Promise<Proven | string> {
  let holder: Holder | undefined;
  try {
    holder = new Holder(guardian, tier, [options.scope.workspace, ...options.scope.grants.write]);
    const proven = { tier, guardian, holder, abi: Math.min(await holder.ready, options.maxLandlockAbi ?? Infinity) };
    const policy = [...tierOptions(proven), ...rule('device', '/dev/null')];
    await launch({ start: throughLauncher(holder.launcher), policy, request: { argv: [], output: 'merged' }, env: {} });
    return proven;
  } catch (error) {
    await holder?.close();
    return messageOf(error);
  }
}

function tierOptions({ tier, holder, abi }: Proven): string[] {
  return [tier, '--holder', String(holder.pid), '--ledger', holder.ledger, '--max-abi', String(abi)];
}

class LinuxSandbox implements Sandbox {
  readonly tier: LinuxTier;
  readonly shortfall: Shortfall | undefined;
  readonly mechanism: string;
  readonly gaps: readonly string[];
  readonly servers: Servers;
  readonly temporary: TemporaryFolder;
  readonly writes: WriteLog;
  readonly #options: SandboxOptions;
  readonly #proven: Proven;
  readonly #forwards: PortForwards;
  readonly #spares: Spares;
  readonly #git: GitWrapper;
  readonly #unconfined: Sandbox;
  readonly #running = new RunningCommands();
  #layout: Promise<Layout> | Layout | undefined;
  #trusting: Promise<void> | undefined;
  #caches: PackageCaches | undefined;
  #variables: { readonly temporary: string; readonly values: Record<string, string> } | undefined;

  constructor(options: SandboxOptions, proven: Proven, shortfall: Shortfall | undefined) {
    const { tier, abi, holder } = proven;
    this.tier = tier;
    this.shortfall = shortfall;
    this.mechanism =
      abi === 0
        ? 'seccomp and namespaces'
        : `Landlock ABI ${abi}${tier === 'full' ? ', seccomp and namespaces' : ' and seccomp'}`;
    this.gaps = gapsOf(tier, abi);
    this.#options = options;
    this.#proven = proven;
    this.#forwards = new PortForwards(options.network, holder, tier);
    this.servers = tier === 'full' ? serversInside(holder, this.#forwards) : serversIn(holder.ledger);
    const real = path.join(holder.scratch, 'tmp');
    this.temporary = { real, seenAs: tier === 'full' ? '/tmp' : real };
    this.writes = new WriteLog(holder.scratch);
    options.standIns?.catalogue.follow(this.writes);
    this.#git = new GitWrapper(holder.shown, options.scope.workspace);
    this.#spares = new Spares(throughLauncher(holder.launcher), [
      path.join(holder.scratch, 'control'),
      cachesFolder(options.scope),
    ]);
    this.#unconfined = openUnconfined(options);
  }

  exposure(): string | undefined {
    const { scope, protection } = this.#options;
    return this.tier === 'basic'
      ? exposureOf(reachOf(scope, protection, { workspaceAccess: 'write' }), scope)
      : undefined;
  }

  spawn(request: SpawnRequest): Promise<ConfinedProcess> {
    return request.allowance?.unconfined ? this.#unconfined.spawn(request) : this.#running.track(this.#start(request));
  }

  async close(): Promise<void> {
    this.#spares.close();
    await Promise.all([this.#running.endAll(), this.#unconfined.close()]);
    this.#forwards.close();
    this.writes.close();
    await this.#proven.holder.close();
    this.#caches?.release();
  }

  async #start(request: SpawnRequest): Promise<ConfinedProcess> {
    const makeLayout = this.tier === 'full' ? fullLayout : basicLayout;
    if (!this.#layout && this.#options.keepsCaches) this.#caches = takeCaches(this.#options);
    const layout = await (this.#layout ??= makeLayout(this.#options, this.#proven.holder, this.#caches));
    const forwards = await this.#forwards.open([
      ...this.#options.scope.grants.hosts,
      ...(request.allowance?.hosts ?? []),
    ]);
    try {
      const command = await this.#launch(request, layout, forwards);
      return { ...command, ended: command.ended.finally(forwards.release) };
    } catch (error) {
      forwards.release();
      throw error;
    }
  }

  async #launch(request: SpawnRequest, layout: Layout, forwards: OpenForwards): Promise<ConfinedProcess> {
    const { scope, protection, limits, standIns } = this.#options;
    const { read = [], write = [] } = request.allowance ?? {};
    const reach = reachOf(scope, protection, request, this.tier === 'full' ? standIns : undefined);
    const arrangement = layout.arrange(reach, { ...request.allowance, write: [...scope.grants.write, ...write] });
    const { folder: wanted = scope.workspace } = request;
    const folder = isInAny([...reach.read, ...reach.write], wanted) ? wanted : arrangement.home;
    const programs = this.#git.prepare(reach, this.tier === 'full') ? arrangement.programs : undefined;
    const policy = [...tierOptions(this.#proven), '--folder', folder, ...arrangement.rules, ...forwards.options];
    const env = commandEnvironment(this.#options, request, this.#variablesOf(arrangement));
    if (programs) {
      Object.assign(env, { PATH: `${programs}:${env.PATH}`, PADDOCK_MAY_CHANGE: reach.unlocked.join('\n') });
    }
    const missing = [...read, ...write].filter(
      (target) => !fs.existsSync(target) && !isInAny(reach.write, path.dirname(target)),
    );
    const mayWriteProject = reach.write.some((root) => reach.projectFolders.some((own) => overlaps(root, own)));
    if (mayWriteProject) {
      policy.push('--write-log', this.writes.file, ...rules('record', reach.write));
    }
    const held = this.tier === 'full' ? reach.locked : [];
    const check = mayWriteProject ? protection.watchCommand(reach.unlocked, held, this.writes) : undefined;
    const leave = this.writes.admit();
    const hidden = reach.covers.length > 0 || standIns?.hasBindings ? (standIns?.secrets ?? []) : [];
    const refusedWrites = watchLockedPaths(this.writes, held, scope.workspace);
    const copies = watchForCopies(this.writes, hidden, scope.workspace);
    const finish = async (hasFailed = false): Promise<string[]> => {
      const remarks = [...copies(), ...refusedWrites(), ...layout.strays.take(reach)];
      leave(hasFailed);
      return [...remarks, ...this.#notices((await check?.()) ?? [])];
    };
    const start = request.output === 'inherit' ? asChild(this.#proven.guardian) : this.#spares.start;
    let launched: Launched;
    try {
      const hasStandIns = reach.covers.length > 0 || scope.task || standIns?.secrets.some(({ file }) => !file);
      if (hasStandIns && standIns?.hasBindings) Object.assign(env, await this.#trustVariables(arrangement));
      launched = await launch({ start, policy, request, env, limits });
    } catch (error) {
      await finish();
      throw error;
    }
    const ended = launched.ended.then(async (ending) => ({
      ...ending,
      remarks: [
        ...ending.remarks,
        ...forwards.remarks,
        ...missing.map(notGranted),
        ...(await finish(ending.hasGuardianFailed)),
      ],
    }));
    const view = {
      ...arrangement,
      workspace: scope.workspace,
      reach,
      ownLoopback: this.tier === 'full',
      overlays: scope.task?.overlays,
      gitFolder: () => repositoryAround(scope.workspace)?.common,
    };
    return {
      ...launched,
      ended,
      explain: (output) => [
        ...explainDenials(output, view),
        ...explainRejection(output, namesOf(hidden.filter(({ file }) => !file || reach.covers.length > 0))),
      ],
    };
  }

  /** Of an arrangement's places, only the temporary folder can differ from one command to the next. */
  #variablesOf(arrangement: Arrangement): Record<string, string> {
    const { temporary } = arrangement;
    if (this.#variables?.temporary !== temporary) {
      this.#variables = { temporary, values: variablesOf(arrangement, this.#options.environment) };
    }
    return this.#variables.values;
  }

  /** Makes commands trust the proxy's authority, beside all that the user trusts. */
  async #trustVariables({ programs }: Arrangement): Promise<Record<string, string>> {
    const file = path.join(this.#proven.holder.shown, 'trusted.pem');
    await (this.#trusting ??= this.#options.network.trustedCertificates().then((text) => fs.writeFileSync(file, text)));
    const names = CERTIFICATE_VARIABLES.filter((name) => name !== 'SSL_CERT_DIR');
    return Object.fromEntries(names.map((name) => [name, path.join(programs, 'trusted.pem')]));
  }

  #notices(interventions: readonly Intervention[]): string[] {
    const messages = [...interventions, ...this.#options.network.takeRefusals()].map(({ message }) => message);
    for (const message of messages) this.#options.onNotice?.(message);
    return [
      ...messages,
      ...remedyForProtected(
        interventions.map((one) => one.path),
        this.#options.scope.workspace,
      ),
    ];
  }
}

function variablesOf({ home, temporary, pnpmStore }: Arrangement, environment: Environment): Record<string, string> {
  return {
    HOME: home,
    TMPDIR: temporary,
    // As root, tar would give files to their original owners, which takes a capability.
    TAR_OPTIONS: '--no-same-owner',
    ...proxyVariables(PROXY_URL),
    ...toolVariables({ home, temporary, pnpmStore, proxy: new URL(PROXY_URL) }, environment),
  };
}

function notGranted(target: string): string {
  return `${target} does not exist, so it could not be granted. To create it, ask for the folder above it.`;
}
