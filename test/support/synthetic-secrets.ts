const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const UPPER = LOWER.toUpperCase();
const DIGITS = '0123456789';
const ALPHABETS = {
  a: LOWER + UPPER + DIGITS,
  b: `${LOWER}${UPPER}${DIGITS}+/`,
  c: UPPER + DIGITS,
  d: DIGITS,
  h: `${DIGITS}abcdef`,
  l: LOWER + DIGITS,
  p: `${LOWER}${UPPER}${DIGITS}!#%*^@`,
  u: `${LOWER}${UPPER}${DIGITS}_-`,
  w: LOWER + UPPER,
};

/** Gives a function that fills `{a36}` with 36 letters and digits, and so on, the same way for the same seed. */
export function filler(seed: number): (template: string) => string {
  let state = seed;
  const next = () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return (bits ^ (bits >>> 15)) >>> 0;
  };
  const draw = (alphabet, length) => Array.from({ length }, () => alphabet[next() % alphabet.length]).join('');
  return (template) =>
    template
      .replaceAll('{uuid}', '{h8}-{h4}-4{h3}-a{h3}-{h12}')
      .replace(/\{([a-w])(\d+)\}/g, (_, name, length) => draw(ALPHABETS[name], Number(length)));
}

/** Tokens as their vendors issue them. */
export const TOKEN_TEMPLATES = `
  ghp_{a36} gho_{a36} ghs_{d6}_eyJ{u33}.eyJ{u300}.{u86} github_pat_{a22}_{a59} glpat-{u20} glpat-{u32}.01.{l9}
  gldt-{u20} GR1348941{u20} ATATT3xFfGF0{u171}={c8} ATBB{a32} BBDC-{b44} {a52}JQQJ99{a18}AZDO{a4} sgp_{h16}_{h40}
  CCIPAT_{a22}_{h40} bkua_{h40} squ_{h40} pat.{a22}.{h24}.{a20} API-{c31} endr+{a16} npm_{a36} pypi-AgEIcHlwaS5vcmc{u150}
  rubygems_{h48} oy2{l43} cio{a32} CLOJARS_{h60} dckr_pat_{u27} SWMTKN-1-{l50}-{l25} AKCp{a69} cmVmdGtu{a56}
  AKIA{c16} ASIA{c16} IQoJb3JpZ2luX2Vj{b600}= ABSK{b128} da2-{l26} amzn.mws.{uuid} AIzaSy{u33} GOCSPX-{u28} ya29.a0{u160}
  AQ.Ab8RN6{u44} 1//0{u99} AAAA{u7}:APA91b{u134} {a3}8Q~{u34} {a52}JQQJ99{a26} {b76}+ASt{a6}== LTAI5t{a18} AKID{a32} AQVN{u36}
  dop_v1_{h64} cfut_{a40}{h8} v1.0-{h24}-{h146} HRKU-AA{u58} fm2_{b200} vcp_{a56} vercel_blob_rw_{a16}_{a30} nfp_{a36}
  rnd_{a28} ddp_{a36} tk-us-{u48} sha256~{u43} {a14}.atlasv1.{a67} pul-{h40} ico-{a32} tskey-auth-{a12}CNTRL-{a33}
  dnkey-{c26}-{c52} sbp_{h40} sb_secret_{u31} pscale_pw_{u43} napi_{l64} npg_{a12} AVNS_{u19} dapi{h32}
  AstraCS:{w24}:{h64} mdb_sa_sk_{u40} xau_{a33} pcsk_{a6}_{a63} pnu_{a36} pat{a14}.{h64} sk-ant-api03-{u93}AA
  sk-proj-{u74}T3BlbkFJ{u74} sk-{a20}T3BlbkFJ{a20} sk-{h32} sk-or-v1-{h64} sk-lf-{uuid} hf_{w34} gsk_{a52} xai-{a80}
  pplx-{a48} r8_{a37} csk-{l48} fw_{a24} tgp_v1_{u43} nvapi-{u64} esecret_{l26} rpa_{a46} lsv2_pt_{h32}_{h10} llx-{a48}
  wandb_v1_{a27}_{a49} sk_{h48} jina_{h32}{u28} tvly-dev-{a32} fc-{h32} apify_api_{a36} sk_live_{a99} rk_live_{a24}
  whsec_{a32} sq0csp-{u43} EAAA{u60} access_token$production$\{l16}$\{h32} access-production-{uuid} rzp_live_{a14}
  FLWSECK-{h32}-X pdl_live_apikey_{l26}_{a22}_{a3} shpat_{h32} shippo_live_{h40} EZAK{a54} duffel_live_{u43}
  xoxb-{d12}-{d13}-{a24} xoxp-{d12}-{d12}-{d13}-{h32} xapp-1-A{c10}-{d13}-{h64} hooks.slack.com/services/T{c8}/B{c10}/{a24}
  discord.com/api/webhooks/{d18}/{u68} MT{a24}.{u6}.{u38} webhook.office.com/webhookb2/{uuid}@{uuid}/IncomingWebhook/{h32}/{uuid}
  hooks.zapier.com/hooks/catch/{d7}/{l7} {d10}:AA{u33} SK{h32} SG.{u22}.{u43} key-{h32} {h32}-us{d2} xkeysib-{h64}-{a16}
  mlsn.{h64} re_{a8}_{a24} EAAG{a180} AAAAAAAAAAAAAAAAAAAAAM{a30}%2B{a12}%3D{a50} hvs.CAES{u90} dp.st.dev.{a43} dp.pt.{a43}
  ops_eyJ{a300} A3-{c6}-{c6}-{c5}-{c5}-{c5}-{c5} AGE-SECRET-KEY-1{c58} glsa_{a32}_{h8} glc_eyJ{b120}= eyJrIjoi{a90}==
  sntryu_{h64} sntrys_eyJ{a120}=_{b43} NRAK-{c27} dt0c01.{c24}.{c64} hcaik_{l58} xaat-{uuid} phx_{a47} sdk-{uuid}
  rootly_{h64} ntn_{d11}{a35} secret_{a43} lin_api_{a40} figd_{u40} PMAK-{h24}-{h34} pat-na1-{uuid} 5Aep861{a40}.{a39}
  sl.{u138} CFPAT-{u43} tfp_{a44}_{a14} rdme_{l70} fio-u-{u64} p8e-{u32} sk.eyJ{u80}.{u22} {a6}_{a29}_mmk
  eyJhbGciOiJIUzI1NiJ9.eyJ{u60}.{u43} ZXlKaGJHY2lP{a120}== v4.local.{u120} LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0t{b200}
`
  .trim()
  .split(/\s+/);

/** Places where a token turns up. `§` stands for it. */
export const TOKEN_CONTEXTS = {
  assignment: 'const value = "§";',
  'environment line': 'export SERVICE=§',
  prose: 'I pasted § into the form, and it failed.',
  'end of a sentence': 'It was §.',
  URL: 'GET https://service.test/v1/items?t=§&page=2',
  'escaped newline': '{"output":"line one\\n§\\nline three"}',
  'colour code': '\x1b[1;32m§\x1b[0m done',
  Markdown: '| staging | `§` |',
};

/** Values that only their surroundings give away. `«` and `»` enclose the secret. */
export const CONTEXTUAL_TEMPLATES = [
  'aws_secret_access_key = «{b40}»',
  'DB_PASSWORD=«{a4}{p14}{a2}»',
  'export DATADOG_API_KEY=«{h32}»',
  'HEROKU_API_KEY="«{uuid}»"',
  'const apiKey: string = "«{a32}»";',
  "client_secret: '«{u43}»'",
  '{"password":"«{a2}{p14}»","user":"app"}',
  '{"body":"{\\"access_token\\":\\"«{a40}»\\"}"}',
  'password: «{a16}»',
  "'secret_key_base' => '«{h64}»',",
  'signingKey := "«{b43}=»"',
  'os.environ["SERVICE_TOKEN"] = "«{l32}»"',
  'headers.set("X-Api-Key", "«{a12}7{a19}»")',
  '<password>«{a20}»</password>',
  '<add key="ApiKey" value="«{a32}»" />',
  '- name: REDIS_PASSWORD\n  value: «{a24}»',
  'Server=db;User Id=app;Password=«{a18}»;Encrypt=true',
  'AccountName=store;AccountKey=«{b86}==»;EndpointSuffix=core.test',
  'spring.datasource.password=«{a20}»',
  'deploy --token «{a15}4{a16}» --force',
  'ENV NPM_AUTH_TOKEN «{h20}7{h19}»',
  'The password is «{a7}9{a8}», keep it safe.',
  'Use this API key: «{a32}»',
  '\x1b[36mSESSION_SECRET\x1b[0m=\x1b[33m«{a32}»\x1b[0m',
  'postgres://app:«{a20}»@db.internal:5432/app',
  'redis://:«{a24}»@cache:6379',
  'mongodb+srv://admin:«{a8}%40{a8}»@cluster.test/app',
  'git clone https://«{h40}»@git.test/team/app.git',
  'https://service.test/v1?api_key=«{a32}»&format=json',
  'https://store.test/blob?sv=2024&sig=«{a20}%2B{a22}%3D»',
  'Authorization: Bearer «{a40}»',
  'curl -H "Authorization: Token «{h40}»" https://service.test',
  'Authorization: Basic «{a30}==»',
  'curl -u deploy:«{a7}3{a8}» https://service.test',
  "curl --user 'deploy':'«{a7}3{a8}»' https://service.test",
  '<apiToken>\n    «{h32}»\n</apiToken>',
  'API_TOKEN ::= "«{l32}»"',
  'const secret = process.env.SECRET || "«{a32}»";',
  'client_secret: «{d32}»',
  'Cookie: theme=dark; sessionid=«{l32}»',
];

/** Text that resembles a secret and is none. */
export const LOOKALIKE_TEMPLATES = [
  'commit {h40}',
  '{h64}  archive.tar.gz',
  '"integrity": "sha512-{b86}=="',
  'checksum = "{h64}"',
  'example.test/module v1.2.3 h1:{b43}=',
  'image: app@sha256:{h64}',
  'id: {uuid}',
  '<Row key="{uuid}" />',
  'cacheKey: "{h32}"',
  '"public_key": "{b43}="',
  'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{b43} build@host',
  '-----BEGIN CERTIFICATE-----\nMII{b61}\n{b64}\n{b20}==\n-----END CERTIFICATE-----',
  'src="data:image/png;base64,iVBORw0KGgo{b400}"',
  'dist/assets/index-{u8}.js',
  'ETag: "{h32}"',
  'traceparent: 00-{h32}-{h16}-01',
  'pk_live_{a24}',
  '"nextPageToken": "{a32}"',
  'timestamp: 17{d11}',
  'ratio = 0.{d16}',
  `AWS_ACCESS_KEY_ID=${'AKIA'}IOSFODNN7EXAMPLE`,
  `GITHUB_TOKEN=ghp_${'x'.repeat(36)}`,
  'API_KEY=your-api-key-here',
  'password: ${DATABASE_PASSWORD}',
  'token: ${{ secrets.GITHUB_TOKEN }}',
  'const password = getPassword();',
  'const secret = process.env.SESSION_SECRET_V2;',
  'accessToken: response.data.accessToken,',
  'password = hashPassword(input.password1)',
  'token = "ReservedKeywordExpression"',
  '"pass": "Beskrivningslistans"',
  'exports.AuthenticationMD5Password = AuthenticationMD5Password;',
  'passwordLabel: "Enter your password"',
  'postgres://user:password@localhost:5432/app',
  'https://user:${TOKEN}@git.test/app.git',
  'Authorization: Bearer <token>',
  'Basic authentication is switched off.',
  'private_key = "/etc/ssl/private/server2.key"',
  'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) return parseUnencryptedKey(pem);',
  'npm_config_user_agent and npm_package_version',
  'class="sk-fading-circle sk-circle-bounce-delay"',
  'released 2024-03-15, version 10.15.7, port 8080',
];

/** Fills a contextual template, and takes the secret out of its brackets. */
export function planted(filled: string): { text: string; secret: string } {
  return { text: filled.replace(/[«»]/g, ''), secret: /«(.*)»/.exec(filled)?.[1] ?? '' };
}

/** Whether eight characters in a row of a secret show in a text. */
export function shows(text: string, secret: string): boolean {
  return Array.from({ length: secret.length - 7 }, (_, start) => secret.slice(start, start + 8)).some((part) =>
    text.includes(part),
  );
}

/** Shortens each placeholder to `#`. */
export function masked(text: string): string {
  return text.replace(/\[\[secret:[\w-]+:\w+\]\]/g, '#');
}
