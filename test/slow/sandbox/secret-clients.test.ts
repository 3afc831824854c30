// Real clients send a stand-in over TLS, and the host gets the real value.
import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { Scratch } from '../../support/scratch.ts';
import { secretHost } from '../../support/secret-host.ts';

const KEY = createHash('sha256').update('clients').digest('hex');
const GO = `package main
import ("net/http"; "os")
func main() {
  request, _ := http.NewRequest("GET", os.Getenv("URL"), nil)
  request.Header.Set("Authorization", os.Getenv("API_KEY"))
  if _, failure := http.DefaultClient.Do(request); failure != nil { panic(failure) }
}`;
const CLIENTS = {
  curl: 'curl -sS -H "Authorization: $API_KEY" $URL',
  git: 'git ls-remote https://me:$API_KEY@$HOST/repository',
  fetch: `node -e 'fetch(process.env.URL, { headers: { authorization: process.env.API_KEY } })'`,
  requests: `python3 -c 'import os, requests; requests.get(os.environ["URL"], auth=("me", os.environ["API_KEY"]))'`,
  go: 'go run client.go',
  npm: 'npm view left-pad --registry $URL --//$HOST/:_authToken=$API_KEY',
  pip: 'python3 -m pip download --disable-pip-version-check --index-url https://me:$API_KEY@$HOST/simple left-pad',
};
const answer = (request, response) =>
  response.writeHead(request.headers.authorization ? 404 : 401, { 'www-authenticate': 'Basic realm="x"' }).end();

test.each(Object.entries(CLIENTS))('%s, directly and through the proxy', async (_, script) => {
  const scratch = new Scratch({ '.env': `API_KEY=${KEY}\n`, 'client.go': GO });
  for (const before of [':', 'unset no_proxy NO_PROXY']) {
    const api = await secretHost(scratch, { secure: true, answer });
    const whole = `set -a; . ./.env; echo $API_KEY; URL=${api.url} HOST=${api.host}; ${before}; ${script}`;
    const args = ['exec', '--allow-secret', `API_KEY=${api.host}`, '--', 'sh', '-c', whole];
    const { stdout, stderr } = await scratch.paddock(args, {
      env: { ...api.env, PATH: `/usr/bin:${process.env.PATH}` },
    });
    expect(api.heard.join(), stderr).toContain(KEY);
    expect(stdout).not.toContain(KEY);
  }
});
