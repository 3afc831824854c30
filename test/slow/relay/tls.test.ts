import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../extensions/mcp/support.ts';
import { startBalancer } from '../../relay/support/balancer.ts';
import { eventually, service } from '../../relay/support/rig.ts';
import { CLI, Scratch } from '../../support/scratch.ts';

/** The guide's own configuration, with a certificate authority that stays in the scratch folder. */
function caddyfile(site: string, relayPort: number) {
  const guide = /```caddyfile\n(.*?)```/s.exec(fs.readFileSync('docs/relay-hosting.md', 'utf8'))[1];
  const options = '{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\n}\n';
  return options + guide.replace('relay.example.org', site).replace('8787', String(relayPort));
}

test('behind Caddy, a browser, a hosted client, a link and a device all work over TLS', async () => {
  const [host, machine, laptop] = [new Scratch(), new Scratch({ a: 'text' }), new Scratch()];
  const spare = await startBalancer();
  spare.close();
  const url = spare.url.replace('http://127.0.0.1', 'https://localhost');
  const relay = await service(host, ['relay', '--port', '0', '--public-url', url]);
  host.write('Caddyfile', caddyfile(new URL(url).host, relay.port));
  const caddy = spawn('caddy', ['run'], { cwd: host.workspace, env: host.env, stdio: 'ignore' });
  onTestFinished(() => void caddy.kill('SIGKILL'));
  const authority = path.join(host.home, '.local/share/caddy/pki/authorities/local/root.crt');
  const curl = async (...args) => {
    const options = ['-sS4', '--cacert', authority, '-b', 'cookies', '-c', 'cookies'];
    return (await promisify(execFile)('curl', [...options, ...args], { cwd: host.workspace })).stdout;
  };
  await eventually(() => curl(`${url}/health`).catch(() => false));

  expect((await machine.paddock(['connect', '--relay', url])).stderr).toMatch(/could not use the relay.*(CERT|VERIFY)/);
  for (const { env } of [machine, laptop]) env.NODE_EXTRA_CA_CERTS = authority;
  const device = await service(machine, ['connect', '--relay', url]);
  expect((await laptop.paddock(['link', '--pair'], { input: device.link })).code).toBe(0);
  const { call } = await connect(laptop, { args: [CLI, 'link'] });
  expect((await call('read_file', { path: 'a' })).data.text).toBe('text');

  const code_verifier = 'v'.repeat(43);
  const code_challenge = createHash('sha256').update(code_verifier).digest('base64url');
  const registration = JSON.stringify({ redirect_uris: ['app://back'], token_endpoint_auth_method: 'none' });
  const { client_id } = JSON.parse(await curl(`${url}/register`, '--json', registration));
  const query = new URLSearchParams({
    client_id,
    response_type: 'code',
    code_challenge,
    code_challenge_method: 'S256',
  });
  const redirectOf = (...args) => curl('-o', '/dev/null', '-w', '%{redirect_url}', ...args);
  const page = await redirectOf(`${url}/authorize?${query.toString()}`);
  expect(host.read('cookies')).toMatch(/\tTRUE\t\d+\t_interaction\t/);

  // Caddy names the sender itself, so the guesses of one address count together whatever it claims.
  const guess = (...args) => curl(page, '--interface', '127.0.0.2', '-d', 'code=WRONG', ...args);
  for (let count = 0; count < 10; count++) await guess('-H', `x-forwarded-for: 192.0.2.${count}`);
  expect(await guess()).toContain('Too many wrong codes');

  const back = await redirectOf(await redirectOf(page, '-d', `code=${device.code}`, '-H', `origin: ${url}`));
  const fields = {
    client_id,
    code_verifier,
    grant_type: 'authorization_code',
    code: new URL(back).searchParams.get('code'),
  };
  const { access_token } = JSON.parse(await curl(`${url}/token`, '-d', new URLSearchParams(fields).toString()));
  const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'list_files', arguments: {} } };
  const headers = ['-H', `authorization: Bearer ${access_token}`, '-H', 'accept: application/json, text/event-stream'];
  expect(await curl(`${url}/mcp`, ...headers, '--json', JSON.stringify(request))).toContain('"entries"');
});
