// The one way out of the evaluation's network namespace: a socket that leads to the server of --base-url.
import net from 'node:net';
import { pipeline } from 'node:stream';
import tls from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { parentPort, workerData } from 'node:worker_threads';

const { protocol, hostname: host, port } = urlToHttpOptions(new URL(workerData.baseUrl));
const connect = () =>
  protocol === 'https:'
    ? tls.connect({ host, port: port ?? 443, servername: net.isIP(host) ? undefined : host })
    : net.connect({ host, port: port ?? 80 });

net
  .createServer((client) => pipeline(client, connect(), client, () => {}))
  .listen(workerData.socketPath, () => parentPort.postMessage('listening'));
