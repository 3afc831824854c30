import https from 'node:https';
import net from 'node:net';
import zlib from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { call, openChat, shell } from '../../support/agent.ts';
import { serve } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';

const fetchUrl = (url, more = {}) => call('fetch_url', { url, ...more });
const hostOf = (url) => new URL(url).host;
const says = (choice) => ({ answer: () => ({ choice }) });

async function site(answer = (_request, response) => response.end('hello')) {
  const seen = [];
  const { url, server } = await serve((request, response) => (seen.push(request), answer(request, response)));
  return { url, server, seen };
}

/** The user's own proxy, which answers for every name itself, so that no test needs a resolver. */
async function withUserProxy(scratch) {
  const proxy = await site((request, response) => response.end(`via proxy: ${request.url}`));
  const address = proxy.url.replace('//', '//user:p%40ss@');
  Object.assign(scratch.env, { http_proxy: address, https_proxy: address });
  return proxy;
}

describe.each(['full', 'basic'])('in the %s tier, a new host', (sandbox) => {
  const get = shell('curl -sS http://packages.invalid/a');

  test('is refused with a label when nobody can be asked', async () => {
    const scratch = new Scratch();
    const proxy = await withUserProxy(scratch);
    const { outputs } = await (await openChat(scratch, [get], { sandbox })).turn();
    expect(outputs[0]).toMatch(/\[sandbox\].*packages\.invalid:80.*--allow-host/);
    expect(proxy.seen).toEqual([]);
  });

  test("raises one question, which names the secret files and offers the project's other hosts", async () => {
    const scratch = new Scratch({
      '.env': 'A=1\n',
      '.npmrc': 'registry=http://packages.invalid/\n@a:registry=http://more.invalid/\n',
    });
    const proxy = await withUserProxy(scratch);
    const many = shell(
      'for h in packages packages packages; do curl -sS http://$h.invalid/a & done; wait; curl -sS http://more.invalid/b',
    );
    const { questions, outputs } = await (await openChat(scratch, [many], { sandbox })).turn(says('once'));
    expect(questions).toHaveLength(1);
    expect(questions[0].reasons.join()).toMatch(/packages\.invalid:80.*more\.invalid:80.*secret files.*\.env/);
    expect(outputs[0]).toContain('via proxy: http://more.invalid/b');
    expect(proxy.seen[0].headers['proxy-authorization']).toBe(`Basic ${btoa('user:p@ss')}`);
  });
});

test.each([
  ['once', 2, 2],
  ['chat', 1, 1],
  ['always', 1, 0],
])('a host that is allowed for %s is asked about %i times, and %i in the next chat', async (choice, now, later) => {
  const scratch = new Scratch();
  await withUserProxy(scratch);
  const get = shell('curl -sS http://packages.invalid/');
  const ask = async () => (await (await openChat(scratch, [get, get])).turn(says(choice))).questions.length;
  expect([await ask(), await ask()]).toEqual([now, later]);
});

test("bypass mode opens public hosts, but not this machine's ports", async () => {
  const scratch = new Scratch();
  await withUserProxy(scratch);
  const local = await site();
  const steps = [shell('curl -sS http://any.invalid/'), shell(`curl -sS --noproxy '' -x "$http_proxy" ${local.url}`)];
  const { outputs } = await (await openChat(scratch, steps, { mode: 'bypass' })).turn();
  expect(outputs).toEqual([expect.stringContaining('via proxy'), expect.stringContaining('was not granted')]);
  expect(local.seen).toEqual([]);
});

test("HTTPS goes through the user's proxy and is verified with the user's certificates", async () => {
  const scratch = new Scratch();
  const subject = '-subj /CN=secure.invalid -addext subjectAltName=DNS:secure.invalid';
  scratch.shell(
    `cd ../outside && openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert ${subject} 2>/dev/null`,
  );
  const identity = { key: scratch.read('../outside/key'), cert: scratch.read('../outside/cert') };
  const secure = https
    .createServer(identity, (_request, response) => response.end('secure hello'))
    .listen(0, '127.0.0.1');
  onTestFinished(() => void secure.close());
  const { server: proxy } = await withUserProxy(scratch);
  const tunnels = [];
  onTestFinished(() => tunnels.forEach((tunnel) => tunnel.destroy()));
  proxy.on('connect', (_request, client) => {
    const server = net.connect(secure.address().port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    tunnels.push(client);
    client
      .on('error', () => {})
      .pipe(server.on('error', () => {}))
      .pipe(client);
  });
  const steps = [fetchUrl('https://secure.invalid/'), shell('curl -sS https://secure.invalid/')];
  const outputs = async () =>
    (await (await openChat(scratch, steps, { allowHosts: ['secure.invalid'] })).turn()).outputs;

  expect((await outputs()).join()).not.toContain('secure hello');
  scratch.env.SSL_CERT_FILE = scratch.path('../outside/cert');
  expect(await outputs()).toEqual([expect.stringContaining('secure hello'), expect.stringContaining('secure hello')]);
});

describe('fetch_url', () => {
  async function fetchFrom(answer, more) {
    const { url } = await site(answer);
    const { codes, outputs } = await (
      await openChat(new Scratch(), [fetchUrl(url, more)], { allowHosts: [hostOf(url)] })
    ).turn();
    return { url, code: codes[0], output: outputs[0] };
  }

  test('turns a compressed page in any character set into readable text', async () => {
    const html =
      '<nav>menu</nav><h2>Caf\xe9</h2><script>run()</script><ul><li>a &amp; b</li></ul><a href="/more">More</a>';
    const { url, output } = await fetchFrom((_request, response) => {
      response.writeHead(200, { 'content-type': 'text/html; charset=iso-8859-1', 'content-encoding': 'gzip' });
      response.end(zlib.gzipSync(Buffer.from(html, 'latin1')));
    });
    expect(output).toBe(`HTTP 200 ${url}/\n\n## Café\n\n * a & b\n\nMore [${url}/more]`);
  });

  test('stops reading a body that unpacks without end', async () => {
    const { code, output } = await fetchFrom((_request, response) => {
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(zlib.gzipSync('a line\n'.repeat(2_000_000)));
    });
    expect([code, output.length < 48_000]).toEqual(['ok', true]);
    expect(output).toMatch(/Go on with offset \d+[^]*Only the first 5/);
  });

  test.each([
    ['binary data', (_request, response) => response.end('\0\x01'), 'encoding'],
    ['a loop of redirects', (_request, response) => response.writeHead(302, { location: '/' }).end(), 'failed'],
    [
      'a redirect to a file',
      (_request, response) => response.writeHead(302, { location: 'file:///etc/hosts' }).end(),
      'invalid_input',
    ],
    ['a dropped connection', (request) => request.destroy(), 'failed'],
  ])('refuses %s', async (_name, answer, code) => expect((await fetchFrom(answer)).code).toBe(code));

  test('needs a grant for where a redirect leads', async () => {
    const other = await site();
    const { code } = await fetchFrom((_request, response) => response.writeHead(302, { location: other.url }).end());
    expect([code, other.seen]).toEqual(['approval_required', []]);
  });
});
