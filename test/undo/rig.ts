import { createDecipheriv, createHmac, createSecretKey } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cipherOf } from '../../src/store/cipher.ts';
import { GENERATION_BYTES, sealerWith } from '../../src/store/sealing-keys.ts';
import { Database } from '../../src/store/sqlite.ts';
import { openCheckpoints } from '../../src/undo/index.ts';
import { Scratch } from '../support/scratch.ts';

const KEY = Buffer.alloc(32, 7);

const KEYS = { generation: 1, data: createSecretKey(KEY), tags: createSecretKey(Buffer.alloc(32, 8)) };

function openFormatOne(sealed, context) {
  try {
    const cipher = createDecipheriv('aes-256-gcm', KEY, sealed.subarray(0, 12)).setAAD(Buffer.from(context));
    cipher.setAuthTag(sealed.subarray(-16));
    return Buffer.concat([cipher.update(sealed.subarray(12, -16)), cipher.final()]);
  } catch (error) {
    throw Object.assign(error, { code: 'database_damaged' });
  }
}

/** A sealer with a fixed key, so that the committed fixture opens. */
export const sealer = {
  ...sealerWith(KEYS),
  keys: () => KEYS,
  open: (sealed, context) => cipherOf(KEY).open(sealed.subarray(GENERATION_BYTES), ['file', context]),
  openFormatOne,
  fingerprint: (data) => createHmac('sha256', KEY).update(data).digest('hex'),
};

/** Both ways of finding changes: looking at every file, and being told by the kernel. */
export const WAYS = [
  ['scanned', { unwatchedEntries: 1e9 }],
  ['watched', { unwatchedEntries: -1 }],
] as const;

export class Rig extends Scratch {
  notices = [];
  limits;
  #turns = 0;

  constructor(files = {}, limits = {}) {
    super(files);
    this.limits = limits;
  }

  /** A new instance each time, as in a new process. */
  open() {
    return openCheckpoints({ scope: this.scope(), sealer, environment: this.env, limits: this.limits });
  }

  get store() {
    return path.join(this.folders.data, 'checkpoints', sealer.fingerprint(this.workspace).slice(0, 32));
  }

  /** All the content that the key opens. */
  blobs() {
    const database = new Database(`${this.store}/blobs.db`);
    const contents = database
      .all('SELECT * FROM blobs')
      .map(({ id, sealed }) => sealer.open(sealed, `checkpoint blob ${id}`));
    database.close();
    return contents.join('\n');
  }

  /** What somebody without the key can read. */
  rawCheckpoints() {
    return JSON.stringify(this.picture(path.join(this.folders.data, 'checkpoints')));
  }

  checkpointBytes() {
    return Number(this.shell(`find ${this.folders.data}/checkpoints -type f | xargs cat | wc -c`));
  }

  begin(checkpoints = this.open()) {
    const identity = { chat: 'chat', turn: `turn-${++this.#turns}`, label: 'a turn' };
    const recorder = checkpoints.beginTurn(identity, (message) => this.notices.push(message));
    return {
      recorder,
      run: (script) => recorder.around('anything', async () => this.shell(script)),
      write: (name, content) => recorder.around([this.path(name)], async () => this.write(name, content)),
      finish: () => recorder.finish(),
    };
  }

  /** One turn of commands (scripts) and file writes (`[name, content]`). */
  async turn(...steps) {
    const turn = this.begin();
    for (const step of steps) await (typeof step === 'string' ? turn.run(step) : turn.write(step[0], step[1]));
    return turn.finish();
  }

  async turns() {
    return (await this.open().history()).turns();
  }

  /** Waits until the clock that stamps files has moved on, so that what follows is plainly later. */
  async tick() {
    const stamp = () => (this.write('../outside/clock', 'x'), fs.statSync(this.path('../outside/clock')).ctimeMs);
    await sleep(1);
    const start = stamp();
    while (stamp() < start + 20) await sleep(5);
  }

  async undo(options?) {
    return (await this.open().history()).undo(options);
  }

  async redo(options?) {
    return (await this.open().history()).redo(options);
  }

  /** Every entry's name, mode and content, byte for byte. */
  picture(folder = this.workspace) {
    const entries = {};
    const visit = (relative) => {
      const at = (name) => Buffer.concat([Buffer.from(folder), Buffer.from(name, 'latin1')]);
      for (const name of fs.readdirSync(at(relative), 'latin1').map((base) => `${relative}/${base}`)) {
        const stats = fs.lstatSync(at(name));
        const content = stats.isFile() ? fs.readFileSync(at(name), 'latin1') : '';
        const target = stats.isSymbolicLink() ? fs.readlinkSync(at(name), 'latin1') : '';
        entries[name] = `${stats.mode.toString(8)} ${content}${target}`;
        if (stats.isDirectory()) visit(name);
      }
    };
    visit('');
    return entries;
  }
}
