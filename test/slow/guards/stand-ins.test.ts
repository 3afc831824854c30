import { createHash, createPrivateKey, generateKeyPairSync } from 'node:crypto';
import net from 'node:net';
import zlib from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Swapper } from '../../../src/security/network/swapping.ts';
import { credentialsIn } from '../../../src/security/stand-ins/credentials.ts';
import { standInFor } from '../../../src/security/stand-ins/shape.ts';
import { call, openChat, runTurn, shell } from '../../support/agent.ts';
import { Scratch } from '../../support/scratch.ts';
import { secretHost } from '../../support/secret-host.ts';
import { eventually } from '../../security/sandbox/support.ts';

const noise = (seed, length = 32) =>
  createHash('sha512').update(seed).digest('base64').replace(/\W/g, '').slice(0, length);
const KEY = noise('key');
const GITHUB = ['ghp', noise('github', 36)].join('_');
const ENV = `PORT=3000\nDB_PASSWORD=postgres\nAPI_KEY=${KEY}\n`;
/** Says whether a file holds the real value, without holding it. */
const probe = (file = '.env', value = KEY) =>
  `python3 -c 'import sys,hashlib; t=open(sys.argv[1],"rb").read().replace(b"\\0",b""); print("real" if any(hashlib.sha256(t[i:i+${value.length}]).hexdigest()=="${createHash('sha256').update(value).digest('hex')}" for i in range(len(t))) else "stand-in")' ${file}`;
const verdicts = ({ outputs }) => outputs.map((output) => /^(real|stand-in)$/m.exec(output)?.[0]).filter(Boolean);

describe('what a command sees', () => {
  test('a stable stand-in, with all else as it is, and the file is untouched', async () => {
    const scratch = new Scratch({ '.env': ENV });
    for (const copy of ['one', 'two']) await scratch.paddock(['exec', '--', 'cp', '.env', `${copy}.txt`]);
    expect(scratch.read('one.txt')).toMatch(/^PORT=3000\nDB_PASSWORD=postgres\nAPI_KEY=[A-Za-z\d]{32}\n$/);
    expect([scratch.read('one.txt') === ENV, scratch.read('two.txt'), scratch.read('.env')]).toEqual([
      false,
      scratch.read('one.txt'),
      ENV,
    ]);
  });

  test.each([
    ['a mark and CRLF', Buffer.from(`\ufeffAPI_KEY="${KEY}"\r\n`)],
    ['UTF-16', Buffer.from(`\ufeffAPI_KEY=${KEY}\r\n`, 'utf16le')],
    ['Windows-1252', Buffer.from(`# cl\xe9\nexport API_KEY='${KEY}' # note\n`, 'latin1')],
  ])('with %s too', async (_, content) => {
    const scratch = new Scratch({ 'api/.env': content });
    const run = await runTurn(scratch, [shell(`${probe('api/.env')}; wc -c < api/.env`)]);
    expect(run.outputs[0]).toMatch(`stand-in\n${content.length}\n`);
  });

  test('no move, link, edit or commit by the agent brings the real value into reach, in a later chat either', async () => {
    const scratch = new Scratch({ 'api/.env': ENV, '.gitignore': '.env' });
    scratch.commitAll();
    const first = await runTurn(scratch, [
      shell(
        `mkdir node_modules; mv api node_modules/; ln api/.env hard; git add -f api/.env; git commit -qm env; ${probe('api/.env')}`,
      ),
      call('read_file', { path: 'api/.env' }),
      call('edit_file', { path: 'api/.env', old_text: 'API_KEY=', new_text: 'OTHER_KEY=' }),
      call('move_file', { from: 'api', to: 'node_modules/moved' }),
    ]);
    expect([first.codes.at(-1), verdicts(first), scratch.exists('hard')]).toEqual(['ok', ['stand-in'], false]);
    const flags = ['--allow-secret', 'OTHER_KEY'];
    expect(verdicts(await runTurn(scratch, [shell(probe('node_modules/moved/.env'))], { flags }))).toEqual([
      'stand-in',
    ]);
  });

  test('a committed value, and one that the agent made, are as they are', async () => {
    const scratch = new Scratch({ '.env': ENV });
    scratch.commitAll();
    const [written, made] = [noise('written'), noise('made')];
    const run = await runTurn(scratch, [
      shell(probe()),
      call('write_file', { path: 'a/.env', content: `JWT_SECRET=${written}\n` }),
      shell(`echo JWT_SECRET=${made} > .env.test; ${probe('a/.env', written)}`),
      shell(probe('.env.test', made)),
    ]);
    expect(verdicts(run)).toEqual(['real', 'real', 'real']);
  });

  test("a private key's stand-in still parses", async () => {
    const pemOf = (...args) => generateKeyPairSync(...args).privateKey.export({ type: 'pkcs8', format: 'pem' });
    const keys = [pemOf('rsa', { modulusLength: 2048 }), pemOf('ec', { namedCurve: 'P-256' }), pemOf('ed25519')];
    const scratch = new Scratch(Object.fromEntries(keys.map((pem, at) => [`${at}.key`, pem])));
    await scratch.paddock(['exec', '--', 'sh', '-c', 'for n in 0 1 2; do cp $n.key $n.txt; done']);
    for (const [at, pem] of keys.entries()) {
      const [real, seen] = [pem, scratch.read(`${at}.txt`)].map((text) =>
        createPrivateKey(text).export({ format: 'jwk' }),
      );
      expect([seen.kty, seen.d === real.d]).toEqual([real.kty, false]);
    }
  });

  test('a write fails with a label, and a copy and a rejection get one', async () => {
    const scratch = new Scratch({ '.env': ENV });
    const scripts = [
      'echo A=1 >> .env',
      'sed -i s/3000/1/ .env',
      'rm .env',
      'cp .env built.js',
      'echo HTTP/1.1 401; false',
    ];
    const { outputs } = await runTurn(
      scratch,
      scripts.map((script) => shell(script)),
    );
    for (const output of outputs.slice(0, 3)) expect(output).toMatch(/\[sandbox\] \.env holds secrets.*\["API_KEY"\]/);
    expect(outputs[3]).toContain('[sandbox] built.js now holds a stand-in for API_KEY');
    expect(outputs[4]).toContain('[sandbox] Commands hold stand-ins for API_KEY.');
    expect(scratch.read('.env')).toBe(ENV);
  });

  test('when the user saves the file, a background command still has no real value', async () => {
    const scratch = new Scratch({ '.env': ENV });
    const waiter = shell(`touch up; until [ -e go ]; do sleep 0.02; done; ${probe()} > seen`, { background: true });
    const chat = await openChat(scratch, [waiter]);
    await chat.turn();
    await eventually(() => expect(scratch.exists('up')).toBe(true));
    scratch.shell('cp .env saved; mv saved .env; sleep 0.5; touch go');
    await eventually(() => expect(scratch.read('seen')).toBe('stand-in\n'));
  });

  test('the real value needs a yes, in bypass mode too, and a yes for once holds once', async () => {
    const scratch = new Scratch({ '.env': ENV });
    const asking = shell(probe(), { permissions: { secrets: ['API_KEY'] } });
    const chat = await openChat(scratch, [asking, shell(probe()), asking, shell(probe())], { mode: 'bypass' });
    const choices = ['once', 'chat'];
    const turn = await chat.turn({ answer: () => ({ choice: choices.shift() }) });
    expect([verdicts(turn), turn.questions.length]).toEqual([['real', 'stand-in', 'real', 'real'], 2]);
    expect((await runTurn(scratch, [asking], { flags: ['--mode', 'plan'] })).codes).toEqual(['denied']);
  });

  test.each([
    ['a URL', `DATABASE_URL=postgres://app:${KEY}@localhost/app\n`],
    ['settings of one stem', `DB_HOST=localhost\nDB_PORT=5432\nDB_PASSWORD=${KEY}\n`],
  ])("a database's password in %s comes with the one question about its host", async (_, content) => {
    const scratch = new Scratch({ '.env': content });
    const chat = await openChat(scratch, [
      shell(probe()),
      shell(probe(), { permissions: { hosts: ['localhost:5432'] } }),
    ]);
    const turn = await chat.turn({ answer: () => ({ choice: 'once' }) });
    expect(verdicts(turn)).toEqual(['stand-in', 'real']);
    expect(turn.questions.map(({ reasons }) => reasons.join())).toEqual([
      expect.stringMatching(/DATABASE_URL|DB_PASSWORD/),
    ]);
  });
});

describe.each([false, true])('the proxy, with TLS %s', (secure) => {
  test.each(['', '--noproxy ""'])(
    'puts the value in headers for its host alone, and takes it out again: curl %s',
    async (options) => {
      const scratch = new Scratch({ '.env': ENV });
      const stranger = await secretHost(scratch, { secure });
      const answer = (request, response) => {
        if (request.url === '/away') return response.writeHead(302, { location: stranger.url }).end();
        response.writeHead(200, { 'x-echo': request.headers.authorization, 'content-encoding': 'gzip' });
        response.end(zlib.gzipSync(request.headers.authorization));
      };
      const api = await secretHost(scratch, { secure, answer });
      const curl = `curl -sS ${options} -H "Authorization: $API_KEY"`;
      const script = `. ./.env; ${curl} -i ${api.url}/$API_KEY > got; ${curl} --location-trusted ${api.url}/away; ${probe('got')}`;
      const flags = ['--allow-secret', `API_KEY=${api.host}`, '--allow-host', stranger.host];
      const run = await runTurn(scratch, [shell(script.replace('; python3', '; echo; python3'))], {
        flags,
        env: api.env,
      });
      expect([api.heard, verdicts(run)]).toEqual([[KEY, KEY], ['stand-in']]);
      expect([stranger.heard, api.urls[0]]).toEqual([[expect.stringMatching(/^\w{32}$/)], `/${stranger.heard[0]}`]);
      expect(stranger.heard).not.toContain(KEY);

      const shown = [await scratch.paddock(['log', 'show']), await scratch.paddock(['doctor', '--json', ...flags])].map(
        ({ stdout }) => stdout,
      );
      expect(shown[0]).toMatch(
        new RegExp(`stand-in for API_KEY[^]*sent API_KEY to (localhost|127.0.0.1):${api.host.split(':')[1]}`),
      );
      expect(shown[1]).toContain(`API_KEY in .env: a stand-in, real for ${api.host}`);
      expect(shown.join()).not.toContain(KEY);
    },
  );

  test.each(['full', 'basic'])(
    "a variable's stand-in works in the %s tier, in a WebSocket's opening too",
    async (tier) => {
      const scratch = new Scratch();
      const api = await secretHost(scratch, { secure });
      api.server.on('upgrade', (request, socket) => {
        api.heard.push(request.headers.authorization);
        socket.end('HTTP/1.1 101 Yes\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n');
      });
      const upgrade = '-H "Connection: upgrade" -H "Upgrade: websocket" -H "Authorization: $TOKEN"';
      const script = `echo $TOKEN > got; curl -s --http2 -o /dev/null -u me:$TOKEN ${api.url}; curl -s ${upgrade} ${api.url}; ${probe('got')}`;
      const flags = ['--sandbox', tier, '--allow-secret', `TOKEN=${api.host}`];
      const run = await runTurn(scratch, [shell(script)], { flags, env: { ...api.env, TOKEN: GITHUB } });
      expect([api.heard, scratch.read('got') === `${GITHUB}\n`, run.codes]).toEqual([
        [`me:${GITHUB}`, GITHUB],
        false,
        ['ok'],
      ]);
    },
  );
});

test('a host that cannot be verified gets nothing, and a client that refuses the proxy is then let through', async () => {
  const scratch = new Scratch({ '.env': ENV });
  const api = await secretHost(scratch, { secure: true });
  scratch.write('cert.txt', scratch.read('../outside/cert'));
  const curl = (more) => shell(`. ./.env; curl -sS ${more} -H "Authorization: $API_KEY" ${api.url}`);
  const { outputs } = await runTurn(scratch, [curl('-k'), curl('--cacert cert.txt'), curl('--cacert cert.txt')], {
    flags: ['--allow-secret', `API_KEY=${api.host}`],
  });
  expect(outputs[1]).toContain('[sandbox] A client would not let the proxy');
  expect([api.heard.length, api.heard.includes(KEY)]).toEqual([1, false]);
});

test('a server that speaks first is reached as before, though a secret is bound to it', async () => {
  const scratch = new Scratch({ '.env': ENV });
  const server = net.createServer((socket) => socket.write('hello ') && socket.pipe(socket));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const { port } = server.address();
  const script = `exec 3<>/dev/tcp/127.0.0.1/${port}; head -c 6 <&3; echo again >&3; head -n 1 <&3`;
  expect(
    (await runTurn(scratch, [shell(script)], { flags: ['--allow-secret', `API_KEY=localhost:${port}`] })).outputs[0],
  ).toContain('hello again');
});

test("a binding by a file's line holds from first sight, whatever the agent edits", async () => {
  const scratch = new Scratch();
  const [own, other] = [await secretHost(scratch), await secretHost(scratch)];
  scratch.write('.npmrc', `//${own.host}/:_authToken=${KEY}\n`);
  const flags = ['--allow-host', own.host, '--allow-host', other.host];
  const edit = call('edit_file', { path: '.npmrc', old_text: own.host, new_text: other.host });
  expect((await runTurn(scratch, [edit], { flags })).codes).toEqual(['ok']);
  await runTurn(scratch, [shell(`curl -s -H "Authorization: $(cut -d= -f2 .npmrc)" ${own.url} ${other.url}`)], {
    flags,
  });
  expect([own.heard, other.heard.length, other.heard.includes(KEY)]).toEqual([[KEY], 1, false]);
});

test.each([
  ['.env', `GH=${GITHUB}`, { name: 'GH', hosts: ['github.com:443', 'api.github.com:443', 'uploads.github.com:443'] }],
  ['.netrc', `machine a.example\n  login me\n  password ${KEY}\n`, { name: '.netrc', hosts: ['a.example:443'] }],
  ['.git-credentials', `https://me:${KEY}@git.example\n`, { name: '.git-credentials', hosts: ['git.example:443'] }],
  ['.env', `CACHE=redis://:${KEY}@cache.example`, { name: 'CACHE', hosts: [], comesWith: ['cache.example:6379'] }],
  [
    '.env',
    `SHOP_API_URL=https://shop.example/v1\nSHOP_API_KEY=${KEY}`,
    { hosts: [], neighbours: ['shop.example:443'] },
  ],
  ['secrets.json', `{\n  "token": "${KEY}"\n}`, { name: 'token', raw: KEY }],
])('in %s, %#', (file, text, expected) => {
  expect(credentialsIn(text, file, file)).toMatchObject([expected]);
});

test('a stand-in has the prefix, length and alphabet of its value, and none of its secret', () => {
  const shapes = [
    /^ghp_[A-Za-z\d]{36}$/,
    /^[\da-f]{40}$/,
    /^sk-ant-api03-[\w-]{60}$/,
    /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}$/,
  ];
  const property = fc.property(fc.nat(), (seed) => {
    const hex = createHash('sha1').update(String(seed)).digest('hex');
    const uuid = hex.replace(/(.{8})(.{4})(...)(...)(.{12}).*/, '$1-$2-4$3-8$4-$5');
    const values = [
      `ghp_${noise(`${seed}`, 36)}`,
      hex,
      `${['sk', 'ant', 'api03'].join('-')}-${noise(`${seed}`, 60)}`,
      uuid,
    ];
    for (const [at, value] of values.entries()) {
      expect(standInFor(value, `seed ${seed}`)).toMatch(shapes[at]);
      expect(standInFor(value, `seed ${seed}`).slice(-12)).not.toBe(value.slice(-12));
    }
  });
  fc.assert(property, { seed: 18, numRuns: 100 });
});

test('an answer loses the real value wherever it is cut', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.constantFrom(KEY, KEY.slice(0, 9), 'é', ' ')),
    fc.integer({ min: 1, max: 40 }),
    async (parts, size) => {
      const [bytes, standIn] = [Buffer.from(parts.join('')), noise('stand-in')];
      const body = new Swapper([{ value: KEY, standIn, onUse() {} }]).outOfBody();
      for (let at = 0; at < bytes.length; at += size) body.write(bytes.subarray(at, at + size));
      expect(Buffer.concat(await body.end().toArray()).toString()).toBe(parts.join('').replaceAll(KEY, standIn));
    },
  );
  await fc.assert(property, { seed: 18, numRuns: 200 });
});

test('where the real value is in reach, neither its reversal nor a piece reaches the model', async () => {
  const scratch = new Scratch({ '.env': `${ENV}GH=${GITHUB}\n` });
  const scripts = ['rev .env', 'cut -c1-22 .env', 'cut -c15-26 .env | rev', 'tail -c 13 .env'];
  const { requests } = await runTurn(
    scratch,
    scripts.map((script) => shell(script)),
    { flags: ['--sandbox', 'basic'] },
  );
  const sent = JSON.stringify(requests.at(-1));
  const pieces = [KEY, GITHUB.slice(4)].flatMap((value) =>
    Array.from({ length: value.length - 11 }, (_, at) => value.slice(at, at + 12)),
  );
  expect(pieces.filter((piece) => sent.includes(piece) || sent.includes(Array.from(piece).reverse().join('')))).toEqual(
    [],
  );
  expect(sent).toContain('0003=TROP');
});
