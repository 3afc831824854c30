import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { UsageError } from '../../../src/base/errors.ts';
import { createRedactor } from '../../../src/security/secrets/index.ts';
import { isCredentialName, isSecretFile } from '../../../src/security/secrets/secret-files.ts';
import { TOKEN_FORMATS } from '../../../src/security/secrets/token-formats.ts';
import {
  CONTEXTUAL_TEMPLATES,
  LOOKALIKE_TEMPLATES,
  TOKEN_CONTEXTS,
  TOKEN_TEMPLATES,
  filler,
  planted,
  shows,
} from '../../support/synthetic-secrets.ts';

const fill = filler(1);
const foundIn = (text, settings = {}) =>
  createRedactor({ settings })
    .find(text)
    .map(({ start, end }) => text.slice(start, end));

describe('tokens', () => {
  test.each(Object.entries(TOKEN_CONTEXTS))('every format is found whole, and alone: %s', (_, context) => {
    for (const token of TOKEN_TEMPLATES.map(fill)) expect(foundIn(context.replace('§', () => token))).toEqual([token]);
  });

  test('the samples reach every kind of the catalogue, which has over 100', () => {
    const redactor = createRedactor();
    const reached = new Set(TOKEN_TEMPLATES.map((template) => redactor.find(fill(template))[0]?.kind));
    expect(reached).toEqual(new Set(TOKEN_FORMATS.map(([kind]) => kind)));
    expect(reached.size).toBeGreaterThan(100);
  });

  test('a run of many megabytes does not overflow the stack', () => {
    const text = `sk-ant-${fill('{a1000}').repeat(9000)}`;
    expect(createRedactor().find(text)).toEqual([{ start: 0, end: text.length, kind: 'anthropic-key' }]);
  });

  test('a comment cannot switch the rules off', () => {
    const token = fill('ghp_{a36}');
    expect(foundIn(`${token} # gitleaks:allow nosecret pragma: allowlist secret`)).toEqual([token]);
  });

  test("a token is hidden when grep's colours split it", () => {
    const body = fill('{a36}');
    const shown = createRedactor().text(`x \x1b[01;31m\x1b[Kghp_${body.slice(0, 9)}\x1b[m\x1b[K${body.slice(9)}\n`);
    expect(shown).toMatch(/^x \x1b\[01;31m\x1b\[K\[\[secret:github-token:\w+\]\]\n$/);
  });
});

test.each(CONTEXTUAL_TEMPLATES)('finds the value in %j', (template) => {
  const { text, secret } = planted(fill(template));
  expect(foundIn(text)).toEqual([secret]);
});

test.each(LOOKALIKE_TEMPLATES)('leaves %j alone', (template) => {
  expect(foundIn(fill(template))).toEqual([]);
});

test.each([
  'self.passwd = password_mgr',
  'config.PrivateKey = testEd25519PrivateKey',
  '"result_key": "GameSessionQueues"',
  "CONSISTENT_KEY = 'fs.s3.consistent'",
  '"Sid": "DRSEc2InstancePolicy1"',
  '"SID": "S-1-5-21-5567891234-5678912345-8912"',
  'arn:aws:secretsmanager:us-west-2:123456789012:secret:MyTestSecret-Ca8JGt',
  'aws acm list-certificates --next-token 9f4d9f69-275a-41fe-b58e-2b837bd9ba48',
  'it is fine to pass IPv4-mapped addresses',
  'PlainAuth("", "user", "pass", "smtp.google.com")',
  '![Password prompt](https://cdn.invalid/28ae8337ba51d93e/password.svg)',
  'https://user:xxxxx@host.invalid/',
])('leaves the names in ordinary code alone: %s', (text) => expect(foundIn(text)).toEqual([]));

describe('private keys', () => {
  const pem = (type, options, encoding) =>
    generateKeyPairSync(type, options).privateKey.export({ format: 'pem', ...encoding }) as string;
  const keys = {
    RSA: pem('rsa', { modulusLength: 1024 }, { type: 'pkcs1' }),
    encrypted: pem('ec', { namedCurve: 'P-256' }, { type: 'sec1', cipher: 'aes-128-cbc', passphrase: 'x' }),
    Ed25519: pem('ed25519', {}, { type: 'pkcs8' }),
    OpenSSH: fill(
      '-----BEGIN OPENSSH PRIVATE KEY-----\n{b70}\n{b70}\n{b70}\n{b10}==\n-----END OPENSSH PRIVATE KEY-----\n',
    ),
  };
  const eachLine = (change) => (key) => key.trimEnd().split('\n').map(change).join('\n');
  const layouts = {
    plain: (key) => key,
    CRLF: (key) => key.replaceAll('\n', '\r\n'),
    JSON: (key) => JSON.stringify({ pem: key }),
    'JSON twice': (key) => JSON.stringify(JSON.stringify({ pem: key })),
    'joined by spaces': (key) => key.replaceAll('\n', ' '),
    indented: eachLine((line) => `    ${line}`),
    concatenated: eachLine((line) => `  "${line}\\n" +`),
    diff: eachLine((line) => `-${line}`),
    grep: eachLine((line, index) => `config/keys/server.pem:${index + 1}:${line}`),
    'without its end': (key) => key.replace(/-----END.*\n/, ''),
    'without its start': (key) => key.replace(/^.*\n/, ''),
  };

  test.each(Object.entries(layouts))('no line of the body shows, and lines keep their numbers: %s', (_, layout) => {
    for (const key of Object.values(keys)) {
      const shown = createRedactor().text(layout(key));
      const body = key.split('\n').filter((line) => /^[\w+/=]+$/.test(line));
      expect(body.filter((line) => shows(shown, line))).toEqual([]);
      expect(shown.split('\n')).toHaveLength(layout(key).split('\n').length);
    }
  });

  test('the markers and the text around them stay', () => {
    expect(createRedactor().text(`before\n${keys.Ed25519}after`)).toMatch(
      /^before\n-----BEGIN PRIVATE KEY-----\n\[\[secret:private-key:\w+\]\]\n-----END PRIVATE KEY-----\nafter$/,
    );
  });
});

describe('personal data', () => {
  test.each([
    '4111 1111 1111 1111',
    '5555-5555-5555-4444',
    '3782 822463 10005',
    '6011111111111117',
    'DE89370400440532013000',
    'GB29 NWBK 6016 1331 9268 19',
    'NO93 8601 1117 947',
    '219-09-9999',
    'AB 12 34 56 C'.replace('AB', 'JG'),
    '12345678Z',
    '529.982.247-25',
    '11010519491231002X',
    '1 84 12 76 451 089 46',
    'RSSMRA85T10A562S',
  ])('finds %s', (number) => {
    expect(foundIn(`Mine is ${number} AND no other.`)).toEqual([number]);
    expect(foundIn(`"a\\n${number}\\n"`)).toEqual([number]);
  });

  test.each([
    '4111 1111 1111 1112',
    'DE89370400440532013001',
    '0.4111111111111111',
    '000-12-3456',
    '12345678A',
    '219099999',
  ])('leaves %s alone', (number) => expect(foundIn(`Mine is ${number}.`)).toEqual([]));

  test('a plain number counts after its label', () => {
    expect(foundIn('{"ssn": "219099999", "aadhaar_number": "2345 6789 0123"}')).toEqual([
      '219099999',
      '2345 6789 0123',
    ]);
  });

  test('addresses and phone numbers are hidden only by a setting', () => {
    const text = 'Write to a.b+c@mail.example.org, call +44 20 7946 0958 or (202) 555-0143; see git@host.test:team/app';
    expect(foundIn(text)).toEqual([]);
    expect(foundIn(text, { emailAddresses: true })).toEqual(['a.b+c@mail.example.org']);
    expect(foundIn(text, { phoneNumbers: true })).toEqual(['+44 20 7946 0958', '(202) 555-0143']);
  });
});

describe('settings', () => {
  test('a pattern hides its match, or only its group named secret', () => {
    const patterns = [
      { kind: 'ticket', pattern: 'T-\\d{4}' },
      { kind: 'pin', pattern: '^pin (?<secret>\\d+)' },
    ];
    expect(foundIn('see T-1234\npin 99', { patterns })).toEqual(['T-1234', '99']);
  });

  test.each([
    ['Bad Kind', 'a', /bad kind/],
    ['open', '(a', /not valid: Unterminated group/],
    ['empty', 'a*', /matches empty/],
    ['slow', '(\\w+\\s?)+x', /can hang/],
  ])('refuses the pattern %s', (kind, pattern, message) => {
    const create = () => createRedactor({ settings: { patterns: [{ kind, pattern }] } });
    expect(create).toThrow(UsageError);
    expect(create).toThrow(message);
  });

  test('an exempt value shows, even when taught', () => {
    const [exempt, other] = [fill('ghp_{a36}'), fill('ghp_{a36}')];
    const redactor = createRedactor({ settings: { exempt: [exempt] } });
    redactor.learn(exempt, 'token');
    expect(redactor.text(`${exempt} ${other}`)).toMatch(new RegExp(`^${exempt} \\[\\[secret:`));
  });
});

test('secret files and credential names are told from their neighbours', () => {
  const files = [
    '.env',
    'a/.env.local',
    'prod.env',
    '.npmrc',
    'id_ed25519',
    'tls/a.key',
    'secrets.yml',
    '.docker/config.json',
  ];
  expect(files.filter((file) => !isSecretFile(file))).toEqual([]);
  expect(['.env.example', 'id_rsa.pub', 'secrets.ts', 'env.js', 'config.json'].filter(isSecretFile)).toEqual([]);
  const names = [
    'DB_PASSWORD',
    'PGPASSWORD',
    'apiKey',
    'x-api-key',
    'SECRET_KEY_BASE',
    '_authToken',
    'GH_PAT',
    'TOKEN_2',
  ];
  expect(names.filter((name) => !isCredentialName(name))).toEqual([]);
  expect(
    ['PWD', 'OLDPWD', 'SSH_AUTH_SOCK', 'TOKEN_URL', 'PUBLIC_KEY', 'max_tokens', 'bypass'].filter(isCredentialName),
  ).toEqual([]);
});
