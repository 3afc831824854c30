import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { createRedactor } from '../../../src/security/secrets/index.ts';
import { Scratch } from '../../support/scratch.ts';
import { filler, masked, shows } from '../../support/synthetic-secrets.ts';

const fill = filler(2);

function taught(files) {
  const scratch = new Scratch(files);
  const redactor = createRedactor();
  redactor.learnFiles(Object.keys(files).map((name) => scratch.path(name)));
  return { scratch, redactor, output: (script) => masked(redactor.text(scratch.shell(script))) };
}

describe('a taught value', () => {
  const value = fill("{a8}/ &'é{a12}");
  const redactor = createRedactor();
  redactor.learn(value, 'Provider Key');
  const bytes = Buffer.from(value);

  test('is hidden in the middle of a word, under a well-formed kind', () => {
    expect(redactor.text(`x${value}y`)).toMatch(/^x\[\[secret:provider-key:\w+\]\]y$/);
  });

  test.each([
    bytes.toString('hex'),
    bytes.toString('hex').toUpperCase(),
    bytes.toString('base64url'),
    encodeURIComponent(value),
    new URLSearchParams({ v: value }).toString().slice(2),
    value.replace('é', '\\u00e9'),
  ])('is hidden as %s', (encoded) => {
    expect(masked(redactor.text(`<${encoded}>`))).toBe('<#>');
  });

  test.each([60, 64, 76])('cannot be decoded from base64 at any offset, wrapped at %i', (width) => {
    for (let offset = 0; offset < 130; offset++) {
      const encoded = Buffer.from(`${'.'.repeat(offset)}${value}.....`).toString('base64');
      const wrapped = encoded.replace(new RegExp(`.{${width}}`, 'g'), '$&\n');
      const hidden = redactor.find(wrapped).map(({ start, end }) => wrapped.slice(start, end));
      expect(hidden.join('')).toBe(
        encoded.slice(Math.floor((offset * 4) / 3), Math.ceil(((offset + bytes.length) * 4) / 3)),
      );
    }
  });

  test('does not get through dressed as a placeholder', () => {
    const key = fill('{h32}');
    redactor.learn(key, 'key');
    expect(redactor.text(`[[secret:a:${key}]]`)).not.toContain(key);
  });
});

describe('secret files', () => {
  test('a value that goes on over several lines is hidden to its end', () => {
    const { output } = taught({
      '.env': fill('SECRET="{a12}\n{a12}"\nGREETING="Good-morning\nand-welcome"\n'),
      'secrets.yml': fill('db:\n  password: |\n    {a12}\n  host: db.internal.test\n'),
    });
    expect(output('cat .env')).toBe('SECRET="#\n#"\nGREETING="Good-morning\nand-welcome"\n');
    expect(output('cat secrets.yml')).toBe('db:\n  password: |\n    #\n  host: db.internal.test\n');
  });

  test('a value does not show when a command prints a file in UTF-16', () => {
    const value = fill('{a20}');
    const { output } = taught({ '.env': Buffer.from(`\ufeffAPI_KEY=${value}\r\n`, 'utf16le') });
    expect(output('cat .env').replaceAll('\0', '')).toContain('API_KEY=#\r\n');
  });

  test('the name of a file that holds a credential is no secret', () => {
    const text = 'GOOGLE_APPLICATION_CREDENTIALS=service-account.json\nJWT_PRIVATE_KEY=keys/private.pem\n';
    expect(taught({ '.env': text }).output('cat .env')).toBe(text);
  });

  test('their credentials are hidden wherever a command prints them, and their other settings are not', () => {
    const { output } = taught({
      '.env': fill(
        'PORT=3000\nNODE_ENV=production\nHOST=db.internal.test\nexport DB_PASSWORD="{a9} {a9}" # note\nOTHER={a30}1\n',
      ),
    });
    expect(output('. ./.env; echo $PORT $NODE_ENV $HOST "$DB_PASSWORD" $OTHER')).toBe(
      '3000 production db.internal.test # #\n',
    );
    expect(output('. ./.env; printf %s $OTHER | od -An -tx1 | tr -d " \\n" | fold -w 60')).toBe('#\n#');
  });

  test('a weak value is hidden only where it was found, and in its own line', () => {
    const content = 'DB_USER=postgres\nDB_PASSWORD="postgres"\nURL=postgres://postgres:admin123@db/app\n';
    const { scratch, redactor, output } = taught({ '.env': content });
    const expected = 'DB_USER=postgres\nDB_PASSWORD="#"\nURL=postgres://postgres:#@db/app\n';
    expect(masked(redactor.view(content, scratch.path('.env')).text)).toBe(expected);
    expect(output('cat .env')).toBe(expected);
    expect(output('set -a; . ./.env; env | grep ^DB_P')).toBe('DB_PASSWORD=#\n');
    expect(output('echo image: postgres, admin123, DB_PASSWORD=postgresql')).toBe(
      'image: postgres, admin123, DB_PASSWORD=postgresql\n',
    );
  });

  test('a page from the middle of a key file is hidden', () => {
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
    const { output } = taught({ 'server.pem': privateKey.export({ type: 'pkcs8', format: 'pem' }) });
    expect(output('sed -n 4,6p server.pem')).toBe('#\n#\n#\n');
    expect(output('grep -n . server.pem | sed -n 5p')).toBe('5:#\n');
  });

  test.each([
    ['.netrc', 'machine host.test login me password §\n'],
    ['.pgpass', 'db:5432:app:me:§\n'],
    ['.npmrc', '//registry.test/:_authToken=§\n'],
    ['credentials', '[default]\naws_secret_access_key = §\n'],
    ['credentials.json', '{"user":"me","client_secret":"§"}'],
    ['secrets.yml', 'production:\n  password: § # rotate\n'],
    ['prod.tfvars', 'db_password = "§"\n'],
    ['master.key', '§\n'],
    ['.git-credentials', 'https://me:§@git.test\n'],
    ['.env', '\ufeffTOKEN=§\r\nPORT=1\r\n'],
    ['.env', 'PASSWORD=§#comment\n'],
  ])('learns from %s: %j', (name, content) => {
    const value = fill('{a23}1');
    expect(masked(taught({ [name]: content.replace('§', value) }).redactor.text(`<${value}>`))).toBe('<#>');
  });

  test('a changed file is read again, and the old value stays hidden', () => {
    const [old, fresh] = [fill('{a20}'), fill('{a24}')];
    const { scratch, redactor } = taught({ '.env': `TOKEN=${old}` });
    scratch.write('.env', `TOKEN=${fresh}`);
    scratch.shell('mkfifo pipe.env');
    redactor.learnFiles(['missing.env', 'pipe.env', '.', '.env'].map((name) => scratch.path(name)));
    expect(masked(redactor.text(`${old} ${fresh}`))).toBe('# #');
  });

  test('a value that only a command printed still belongs to its file', () => {
    const { scratch, redactor } = taught({ '.env': fill('TOKEN={a20}') });
    const shown = redactor.text(scratch.read('.env'));
    expect(redactor.placeholdersIn(shown, scratch.path('.env')).foreign).toEqual([]);
    expect(redactor.placeholdersIn(shown, scratch.path('other')).foreign).toHaveLength(1);
  });
});

test("the environment's credentials are learnt, and nothing else in it", () => {
  const [token, password] = [fill('{a20}'), fill('{a12}')];
  const redactor = createRedactor();
  redactor.learnEnvironment({
    CI_TOKEN: token,
    DATABASE_URL: `postgres://app:${password}@db/app`,
    PGPASSWORD: 'postgres',
    PWD: '/home/me/Project1',
    GOOGLE_APPLICATION_CREDENTIALS: '/home/me/Account.json',
  });
  const ordinary = 'postgres /home/me/Project1 /home/me/Account.json';
  expect(masked(redactor.text(`${token} ${password} PGPASSWORD=postgres ${ordinary}`))).toBe(
    `# # PGPASSWORD=# ${ordinary}`,
  );
});

test('a recognised value stays hidden once its context is gone, and before it in the same text', () => {
  const value = fill('{a20}');
  const redactor = createRedactor();
  expect(masked(redactor.text(`${value}\npassword = "${value}"`))).toBe('#\npassword = "#"');
  expect(shows(redactor.text(`again ${value}, ${btoa(value)}`), value)).toBe(false);
});

test('finding a value does not remember it', () => {
  const value = fill('{a20}');
  const redactor = createRedactor();
  expect(redactor.find(`password = "${value}"`)).toHaveLength(1);
  expect(redactor.text(value)).toBe(value);
});

test.each([
  ['taught', (redactor, value) => redactor.learn(value, 'password')],
  ['recognised', (redactor, value) => redactor.text(`password = "${value}"`)],
])('a text that was clean is not so once its value is %s', (_how, learn) => {
  const value = fill('{a20}');
  for (const text of [value, `${'padding '.repeat(20)}${value}`]) {
    const redactor = createRedactor();
    expect(redactor.text(text)).toBe(text);
    learn(redactor, value);
    expect(shows(redactor.text(text), value)).toBe(false);
  }
});
