import http from 'node:http';
import https from 'node:https';
import { onTestFinished } from 'vitest';

/** A server on loopback that notes each request's `Authorization` and echoes it. With `secure`, `../outside/cert` vouches for it. */
export async function secretHost(
  scratch,
  { secure = false, answer }: { secure?: boolean; answer?: http.RequestListener } = {},
) {
  if (secure && !scratch.exists('../outside/cert')) {
    scratch.shell(`cd ../outside; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert \
      -days 1 -subj /CN=localhost -addext subjectAltName=DNS:localhost 2>/dev/null`);
  }
  const heard = [];
  const urls = [];
  const handle = (request, response) => {
    const { authorization } = request.headers;
    heard.push(authorization?.replace(/^Basic (.*)/, (_, encoded) => atob(encoded)));
    urls.push(request.url);
    if (answer) answer(request, response);
    else response.end(authorization);
  };
  const server = secure
    ? https.createServer({ key: scratch.read('../outside/key'), cert: scratch.read('../outside/cert') }, handle)
    : http.createServer(handle);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const host = `localhost:${server.address().port}`;
  const env = secure ? { SSL_CERT_FILE: scratch.path('../outside/cert') } : {};
  return { server, heard, urls, host, env, url: `${secure ? 'https' : 'http'}://${host}` };
}
