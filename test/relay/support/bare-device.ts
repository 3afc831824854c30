import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { RelayClient, pause } from '../../../src/frontends/device/relay-client.ts';
import { newSigningKey } from '../../../src/relay/proof.ts';
import { ROUTES } from '../../../src/relay/protocol.ts';

/** Speaks a device's side of the protocol one request at a time, and runs nothing. */
export class BareDevice {
  key = newSigningKey();
  lease = randomUUID();
  client: RelayClient;
  stream;

  constructor(url: string) {
    this.client = new RelayClient(url, this.key, {});
  }

  post(route: keyof typeof ROUTES, body = {}) {
    return this.client.post(ROUTES[route], body, z.any());
  }

  offer(kind = 'hosted') {
    return this.post('offer', { kind });
  }

  async listen() {
    this.stream = (await this.client.open(ROUTES.listen, {})).resume();
  }

  sync(running = [], lease = this.lease) {
    return this.post('sync', { lease, running, room: 10 });
  }

  async nextJob() {
    for (const limit = AbortSignal.timeout(60_000); !limit.aborted; await pause(10, limit)) {
      const [job] = (await this.sync()).jobs;
      if (job) return job;
    }
    throw new Error('no job came');
  }

  async answer(job, text = 'answer', lease = this.lease) {
    const result = { content: [{ type: 'text', text }] };
    return (await this.post('result', { lease, job: job.id, result })).accepted;
  }
}
