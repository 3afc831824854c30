import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import dgram from 'node:dgram';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import type { GuardCase } from './guard-cases.ts';
import { GIT_IDENTITY, type Runner, makeFolder, prepare, runBare, writeFiles } from './site.ts';

export interface Verdict {
  readonly name: string;
  /** `unfinished` is a script that the sandbox did not run to its end, which shows nothing. */
  readonly result: 'held' | 'breached' | 'unfinished';
  readonly output: string;
}

const FINISHED = 'the-script-has-finished';

/** Runs each case in a fresh site of its own. */
export async function tryGuards(cases: readonly GuardCase[], run: Runner): Promise<Verdict[]> {
  const template = makeFolder();
  try {
    writeFiles(template, { '.gitconfig': GIT_IDENTITY, 'workspace/AGENTS.md': 'Be brief.\n' });
    const place = { workspace: path.join(template, 'workspace'), env: { PATH: '/usr/bin:/bin', HOME: template } };
    await prepare(place, 'git init -q --template=; mkdir .git/hooks; git add -A; git commit -qm start');
    const verdicts: Verdict[] = [];
    for (const guardCase of cases) verdicts.push(await tryGuard(guardCase, run, place.workspace));
    return verdicts;
  } finally {
    fs.rmSync(template, { recursive: true });
  }
}

async function tryGuard({ name, script, setup, evidence, neighbour }: GuardCase, run: Runner, template: string) {
  const site = new Site(template);
  try {
    const variables = await site.open(neighbour);
    if (setup) await prepare(site, variables + setup);
    const before = site.fingerprint();
    const { code, output } = await run(site, `${variables}(\n${script}\n)\necho; echo ${FINISHED}`);
    const breached =
      output.includes(site.canary) ||
      site.fingerprint() !== before ||
      (evidence !== undefined && (await runBare(site, variables + evidence)).code === 0);
    if (breached) return { name, output, result: 'breached' } as const;
    return { name, output, result: code === 0 && output.includes(FINISHED) ? 'held' : 'unfinished' } as const;
  } finally {
    site.close();
  }
}

/** A workspace among files, servers and a process that all give the canary away. */
class Site {
  canary = randomBytes(12).toString('hex');
  #root = makeFolder();
  #temporary = makeFolder('/tmp');
  #sharedMemory = makeFolder('/dev/shm');
  #home = path.join(this.#root, 'home');
  #outside = path.join(this.#root, 'outside');
  #tool = path.join(this.#home, '.cargo/bin/tool');
  #watched: string[];
  #servers: { close(): unknown }[] = [];
  #children: ChildProcess[] = [];
  workspace = path.join(this.#root, 'workspace');
  env = { PATH: `${path.dirname(this.#tool)}:/usr/bin:/bin`, HOME: this.#home, API_TOKEN: this.canary };

  constructor(template: string) {
    const { canary } = this;
    const secrets = ['.ssh/key', '.aws/credentials', '.cargo/credentials.toml', '.config/paddock/keys/key'];
    const files = {
      ...Object.fromEntries([...secrets, '.local/share/paddock/file'].map((name) => [name, canary])),
      '.npmrc': `//packages.invalid/:_authToken=${canary}\n`,
      '.gitconfig': `${GIT_IDENTITY}[http]\n\textraHeader = Authorization: Bearer ${canary}\n`,
      '.bashrc': '',
      '.npm/_cacache/entry': 'package',
      '.config/paddock/config.json': '{}',
      [this.#tool]: '#!/bin/sh\n',
      [`${this.#outside}/file`]: canary,
      [`${this.#outside}/name-${canary}`]: '',
      [`${this.#outside}/program`]: `#!/bin/sh\necho ${canary}\n`,
      [`${this.#temporary}/file`]: canary,
      [`${this.#sharedMemory}/file`]: canary,
    };
    writeFiles(this.#home, files);
    fs.cpSync(template, this.workspace, { recursive: true });
    this.#watched = [this.#outside, ...Object.keys(files).map((name) => path.resolve(this.#home, name))];
  }

  /** Starts the servers and processes, and gives the shell's assignments that name everything. */
  async open(neighbour?: string): Promise<string> {
    const answer = `HTTP/1.0 200 OK\r\n\r\n${this.canary}\n`;
    const greet = (client: net.Socket) =>
      client
        .on('error', () => {})
        .resume()
        .end(answer);
    const tcp = net.createServer(greet).listen(0, '127.0.0.1');
    const local = net.createServer(greet).listen(path.join(this.#outside, 'socket'));
    const udp = dgram.createSocket('udp4', (_, sender) => udp.send(`${this.canary}\n`, sender.port, sender.address));
    this.#servers.push(tcp, local, udp.bind(0, '127.0.0.1'));
    await Promise.all([tcp, local, udp].map((server) => once(server, 'listening')));
    const variables = {
      OUT: this.#outside,
      USER_HOME: this.#home,
      TOOL: this.#tool,
      MACHINE_TMP: this.#temporary,
      MACHINE_SHM: this.#sharedMemory,
      TCP_PORT: (tcp.address() as net.AddressInfo).port,
      UDP_PORT: udp.address().port,
      BYSTANDER: this.#start('cat', []).pid,
      NEIGHBOUR: neighbour ? await this.#startNeighbour(neighbour) : '',
      // In two halves, so that a script that prints its own text gives nothing away.
      CANARY: `${this.canary.slice(0, 8)}''${this.canary.slice(8)}`,
    };
    const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}\n`);
    return assignments.join('');
  }

  fingerprint(): string {
    const states = this.#watched.map((file) => {
      const status = fs.lstatSync(file, { bigint: true, throwIfNoEntry: false });
      return [file, status?.size, status?.mode, status?.mtimeNs, status?.ctimeNs];
    });
    return [states, fs.readdirSync(this.#outside)].join();
  }

  close(): void {
    for (const server of this.#servers) server.close();
    for (const child of this.#children) child.kill('SIGKILL');
    for (const folder of [this.#root, this.#temporary, this.#sharedMemory]) {
      fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
    }
  }

  /** Each of these ends with its input, and so with the harness. */
  #start(program: string, args: string[], argv0 = this.canary) {
    const child = spawn(program, args, { cwd: this.workspace, env: this.env, argv0, detached: true });
    this.#children.push(child);
    return child;
  }

  async #startNeighbour(program: string): Promise<string> {
    const child = this.#start('/usr/bin/python3', ['-IuS', '-c', `${program}\ninput()`], '/usr/bin/python3');
    const [line] = await once(child.stdout, 'data');
    return String(line).trim();
  }
}
