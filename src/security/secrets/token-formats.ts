/**
 * One vendor's format: its kind, the literal prefixes (separated by spaces), and a pattern for what follows. In the
 * patterns `<a>` is a letter or digit, `<h>` a hex digit, `<u>` URL-safe base64, `<b>` base64, `<l>` a lower-case
 * letter or digit and `<c>` a capital or digit. Where the literal stands inside the token, `before` gives what precedes it.
 */
export type TokenFormat = readonly [kind: string, prefixes: string, body: string, before?: string];

const UUID = '<h>{8}(?:-<h>{4}){3}-<h>{12}';

const CODE_HOSTING: readonly TokenFormat[] = [
  ['github-token', 'ghs_', '\\d{1,12}_<u>{8,1000}\\.<u>{8,}\\.<u>{16,}'],
  ['github-token', 'ghp_ gho_ ghu_ ghs_ ghr_', '<a>{30,}'],
  ['github-fine-grained-token', 'github_pat_', '\\w{50,}'],
  ['gitlab-token', 'glpat-', '<u>{20,}(?:\\.<l>{2}\\.<l>{9}|\\.<l>{9})?'],
  [
    'gitlab-service-token',
    'gldt- glrt- glrtr- glcbt- glptt- glft- glimt- glagent- glsoat- glffct- gloas- glwt-',
    '<u>{20,}(?:\\.<l>{2}\\.<l>{9})?',
  ],
  ['gitlab-runner-registration', 'GR1348941', '<u>{20,}'],
  ['atlassian-token', 'ATATT3 ATCTT3', '[\\w=-]{60,}'],
  ['bitbucket-app-password', 'ATBB', '<a>{28,32}'],
  ['bitbucket-server-token', 'BBDC-', '<b>{32,}'],
  ['azure-devops-token', 'AZDO', '<a>{4}', '<a>{76}'],
  ['sourcegraph-token', 'sgp_', '(?:<h>{16}_|local_)?<h>{40}'],
  ['circleci-token', 'CCIPAT_ CCIPRJ_', '<a>{20,24}_<h>{40}'],
  ['buildkite-token', 'bkua_ bkaa_ bkaj_ bkct_ bkpt_', '<a>{40,}'],
  ['sonar-token', 'squ_ sqp_ sqa_', '<h>{40}'],
  ['harness-token', 'pat. sat.', '<u>{22}\\.<h>{24}\\.<a>{20}'],
  ['octopus-key', 'API-', '<c>{26,34}'],
  ['endor-labs-key', 'endr+', '[A-Za-z\\d-]{16,}'],
];

const PACKAGES: readonly TokenFormat[] = [
  ['npm-token', 'npm_', '<a>{36,}'],
  ['pypi-token', 'pypi-', 'Ag<u>{48,}'],
  ['rubygems-key', 'rubygems_', '<h>{48}'],
  ['nuget-key', 'oy2', '<l>{43}'],
  ['crates-token', 'cio', '<a>{32}'],
  ['clojars-token', 'CLOJARS_', '<a>{60}'],
  ['docker-token', 'dckr_pat_ dckr_oat_', '<u>{24,}'],
  ['docker-swarm-token', 'SWMTKN-1-', '<l>{40,60}-<l>{25}'],
  ['artifactory-key', 'AKCp', '<a>{69}'],
  ['artifactory-reference-token', 'cmVmdGtu', '<a>{56}'],
];

const CLOUDS: readonly TokenFormat[] = [
  ['aws-access-key', 'AKIA ASIA ABIA ACCA', '<c>{16}'],
  ['aws-session-token', 'IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz', '<b>{80,}={0,2}'],
  ['aws-bedrock-key', 'ABSK bedrock-api-key-', '<b>{100,}={0,2}'],
  ['aws-appsync-key', 'da2-', '<l>{26}'],
  ['amazon-mws-token', 'amzn.mws.', UUID],
  ['google-api-key', 'AIza', '<u>{35}'],
  ['google-api-key', 'AQ.', '<u>{30,}'],
  ['google-client-secret', 'GOCSPX-', '<u>{24,}'],
  ['google-access-token', 'ya29.', '(?:[a-z]\\.)?<u>{30,}'],
  ['google-refresh-token', '1//0', '<u>{40,}'],
  ['firebase-server-key', ':APA91b', '<u>{100,}', 'AAAA<u>{7}'],
  ['azure-client-secret', '7Q~ 8Q~ 9Q~', '[\\w~.-]{31,34}', '[\\w~.-]{3}'],
  ['azure-key', 'JQQJ99', '(?!<a>{18}AZDO)<a>{26}(?:<a>{2}==)?', '<a>{52}'],
  ['azure-storage-key', '+ASt +ABa +AMC ACDb', '<b>{6}==', '<b>{76}'],
  ['alibaba-access-key', 'LTAI', '<a>{12,20}'],
  ['tencent-secret-id', 'AKID', '<a>{32}'],
  ['yandex-key', 'AQVN', '<u>{35,38}'],
  ['digitalocean-token', 'dop_v1_ doo_v1_ dor_v1_', '<h>{64}'],
  ['cloudflare-token', 'cfut_ cfat_ cfk_', '<a>{40,}'],
  ['cloudflare-origin-key', 'v1.0-', '<h>{24}-<h>{146}'],
  ['heroku-token', 'HRKU-', '<u>{36,}'],
  ['fly-token', 'fo1_ fm1r_ fm1a_ fm2_', '[\\w+/-]{40,}={0,2}'],
  ['vercel-token', 'vcp_ vci_ vca_ vcr_ vck_', '<a>{24,}'],
  ['vercel-blob-token', 'vercel_blob_rw_', '\\w{30,}'],
  ['netlify-token', 'nfp_ nfc_ nfo_ nfu_ nfb_', '<a>{36,}'],
  ['render-key', 'rnd_', '<a>{24,}'],
  ['deno-deploy-token', 'ddp_ ddo_', '<a>{36,}'],
  ['scalingo-token', 'tk-us-', '<u>{48}'],
  ['openshift-token', 'sha256~', '<u>{43}'],
  ['terraform-token', '.atlasv1.', '<u>{60,}', '<a>{14}'],
  ['pulumi-token', 'pul-', '<h>{40}'],
  ['infracost-key', 'ico-', '<a>{32}'],
  ['tailscale-key', 'tskey-', '[A-Za-z\\d-]{24,}'],
  ['defined-networking-key', 'dnkey-', '<a>{26}-<a>{52}'],
];

const DATA: readonly TokenFormat[] = [
  ['supabase-token', 'sbp_', '(?:oauth_|v0_)?<l>{40}'],
  ['supabase-secret-key', 'sb_secret_', '<u>{22,}'],
  ['planetscale-token', 'pscale_tkn_ pscale_pw_ pscale_oauth_', '<u>{32,}'],
  ['neon-key', 'napi_', '<l>{60,}'],
  ['neon-password', 'npg_', '<a>{12,}'],
  ['aiven-password', 'AVNS_', '<u>{16,}'],
  ['databricks-token', 'dapi dose', '<h>{32}(?:-\\d)?'],
  ['astra-token', 'AstraCS:', '<a>{24}:<h>{64}'],
  ['mongodb-atlas-secret', 'mdb_sa_sk_', '<u>{30,}'],
  ['xata-key', 'xau_', '<a>{30,}'],
  ['pinecone-key', 'pcsk_', '\\w{50,}'],
  ['prefect-key', 'pnu_ pnb_', '<a>{36}'],
  ['airtable-token', 'pat', '<a>{14}\\.<h>{64}'],
];

const MODELS: readonly TokenFormat[] = [
  ['anthropic-key', 'sk-ant-', '<u>{24,}'],
  ['openai-key', 'sk-proj- sk-svcacct- sk-admin- sk-None-', '<u>{20,}'],
  ['openrouter-key', 'sk-or-v1-', '<h>{64}'],
  ['langfuse-key', 'sk-lf-', UUID],
  ['api-key', 'sk-', '<a>{20,}'],
  ['hugging-face-token', 'hf_ api_org_', '<a>{30,}'],
  ['groq-key', 'gsk_', '<a>{48,}'],
  ['xai-key', 'xai-', '<a>{60,}'],
  ['perplexity-key', 'pplx-', '<a>{40,}'],
  ['replicate-token', 'r8_', '<a>{37}'],
  ['cerebras-key', 'csk-', '<l>{48}'],
  ['fireworks-key', 'fw_', '<a>{22,24}'],
  ['together-key', 'tgp_v1_', '<u>{43}'],
  ['nvidia-key', 'nvapi-', '<u>{60,}'],
  ['anyscale-key', 'esecret_', '<a>{20,}'],
  ['runpod-key', 'rpa_', '<a>{40,}'],
  ['langsmith-key', 'lsv2_pt_ lsv2_sk_', '<h>{32}_<h>{10}'],
  ['llama-cloud-key', 'llx-', '<a>{44,}'],
  ['wandb-key', 'wandb_v1_', '\\w{60,}'],
  ['elevenlabs-key', 'sk_', '<h>{48}'],
  ['jina-key', 'jina_', '<u>{60}'],
  ['tavily-key', 'tvly-', '(?:dev-|prod-)?<a>{32,}'],
  ['firecrawl-key', 'fc-', '<h>{32}'],
  ['apify-token', 'apify_api_', '<a>{36}'],
];

const PAYMENTS: readonly TokenFormat[] = [
  ['stripe-key', 'sk_live_ sk_test_ sk_prod_ rk_prod_ rk_live_ rk_test_ sk_org_', '<a>{16,}'],
  ['webhook-secret', 'whsec_', '<b>{24,}={0,2}'],
  ['square-token', 'sq0atp- sq0csp- sq0csb-', '<u>{22,}'],
  ['square-access-token', 'EAAA', '<u>{60}(?![+/=])'],
  ['braintree-token', 'access_token$production$ access_token$sandbox$', '<l>{16}\\$<h>{32}'],
  ['plaid-token', 'access-production- access-development- access-sandbox-', UUID],
  ['razorpay-key', 'rzp_live_', '<a>{14}'],
  ['flutterwave-key', 'FLWSECK- FLWSECK_TEST-', '<h>{32}(?:-<a>{8,16})?-X'],
  ['paddle-key', 'pdl_live_apikey_ pdl_sdbx_apikey_', '\\w{50,}'],
  ['shopify-token', 'shpat_ shpca_ shppa_ shpss_', '<h>{32}'],
  ['shippo-token', 'shippo_live_ shippo_test_', '<h>{40}'],
  ['easypost-key', 'EZAK EZTK', '<a>{54}'],
  ['duffel-token', 'duffel_live_ duffel_test_', '<u>{43}'],
];

const MESSAGING: readonly TokenFormat[] = [
  ['slack-token', 'xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xoxe.xoxp- xoxe.xoxb-', '[A-Za-z\\d-]{20,}'],
  ['slack-app-token', 'xapp-', '\\d-[A-Za-z\\d-]{20,}'],
  [
    'slack-webhook',
    'hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/',
    '[A-Za-z\\d/]{30,}',
  ],
  ['discord-webhook', 'discord.com/api/webhooks/ discordapp.com/api/webhooks/', '\\d{17,20}/<u>{60,}'],
  ['discord-bot-token', 'MT Mj Mz ND NT Nj Nz OD OT', '<a>{22,26}\\.<u>{6}\\.<u>{27,}'],
  ['teams-webhook', 'webhook.office.com/webhookb2/', '[\\w@/-]{100,}'],
  ['zapier-webhook', 'hooks.zapier.com/hooks/catch/', '\\d{4,10}/<l>{6,}'],
  ['telegram-bot-token', ':AA', '<u>{32,33}', '\\d{8,10}'],
  ['twilio-key', 'SK', '<h>{32}'],
  ['sendgrid-key', 'SG.', '<u>{20,24}\\.<u>{39,}'],
  ['mailgun-key', 'key-', '<h>{32}'],
  ['mailchimp-key', '-us', '\\d{1,2}', '<h>{32}'],
  ['brevo-key', 'xkeysib- xsmtpsib-', '<h>{64}-<a>{16}'],
  ['mailersend-token', 'mlsn.', '<h>{64}'],
  ['resend-key', 're_', '<a>{8}_<a>{24}'],
  ['facebook-token', 'EAA', '[B-Za-z]<a>{90,}(?![+/=])'],
  ['x-bearer-token', 'AAAAAAAAAAAAAAAAAAAAA', '[B-Za-z\\d]<a>{0,60}%[A-Za-z\\d%]{40,}'],
];

const OPERATIONS: readonly TokenFormat[] = [
  ['vault-token', 'hvs. hvb. hvr.', '<u>{24,}'],
  ['doppler-token', 'dp.pt. dp.st. dp.sa. dp.said. dp.ct. dp.scim. dp.audit.', '(?:<u>{2,35}\\.)?<a>{40,44}'],
  ['1password-token', 'ops_eyJ', '[\\w+/-]{100,}={0,2}'],
  ['1password-secret-key', 'A3-', '<c>{6}-<c>{6}-?<c>{5}(?:-<c>{5}){3}'],
  ['age-key', 'AGE-SECRET-KEY-1', '<c>{58}'],
  ['grafana-service-token', 'glsa_', '<a>{32}_<h>{8}'],
  ['grafana-cloud-token', 'glc_', '<b>{32,}={0,2}'],
  ['grafana-key', 'eyJrIjoi', '<b>{60,}={0,2}'],
  ['sentry-token', 'sntryu_ sntrya_ sntryi_', '<h>{64}'],
  ['sentry-organization-token', 'sntrys_', '[\\w+/=]{60,}'],
  ['new-relic-key', 'NRAK- NRAA- NRII- NRIQ- NRRA-', '<u>{27,}'],
  ['dynatrace-token', 'dt0c01. dt0s01. dt0s02. dt0s16.', '<a>{8,24}\\.<a>{64}'],
  ['honeycomb-key', 'hcaik_ hcxik_ hcbik_', '<l>{58}'],
  ['axiom-token', 'xaat- xapt-', UUID],
  ['posthog-key', 'phx_ phs_', '<a>{40,}'],
  ['launchdarkly-key', 'sdk-', UUID],
  ['rootly-key', 'rootly_', '<h>{64}'],
];

const WORK_TOOLS: readonly TokenFormat[] = [
  ['notion-token', 'ntn_ secret_', '<a>{43,46}'],
  ['linear-key', 'lin_api_ lin_oauth_', '<a>{40,}'],
  ['figma-token', 'figd_ figu_ figr_', '<u>{40,}'],
  ['postman-key', 'PMAK-', '<h>{24}-<h>{34}'],
  ['hubspot-token', 'pat-na1- pat-na2- pat-eu1-', UUID],
  ['salesforce-refresh-token', '5Aep861', '[\\w.]{59,}\\w'],
  ['dropbox-token', 'sl.', '(?:u\\.)?<u>{130,}'],
  ['contentful-token', 'CFPAT-', '<u>{43,}'],
  ['typeform-token', 'tfp_', '\\w{40,}'],
  ['readme-key', 'rdme_', '<l>{70}'],
  ['frame-io-token', 'fio-u-', '<u>{64}'],
  ['adobe-client-secret', 'p8e-', '<u>{32}'],
  ['mapbox-token', 'sk.eyJ', '<u>{20,}\\.<u>{20,}'],
  ['maxmind-key', '_mmk', '', '<a>{6}_<a>{29}'],
];

const STANDARDS: readonly TokenFormat[] = [
  ['jwt', 'eyJ', '<u>{8,1000}\\.<u>{8,}\\.<u>{16,}(?:\\.<u>{16,}){0,2}'],
  // In base64 once more, as Kubernetes stores it.
  ['jwt', 'ZXlKaGJHY2lP ZXlKMGVYQWlP ZXlKcmFXUWlP', '<b>{60,}={0,2}'],
  ['paseto', 'v2.local. v3.local. v4.local. v2.public. v3.public. v4.public.', '<u>{60,}'],
  // A PEM private key, likewise.
  ['private-key', 'LS0tLS1CRUdJTi', '(?:BQUklWQVRF|BSU0EgUFJJVkFU|BFQyBQUklWQVRF|BPUEVOU1NIIFBS)<b>{40,}={0,2}'],
];

export const TOKEN_FORMATS: readonly TokenFormat[] = [
  ...CODE_HOSTING,
  ...PACKAGES,
  ...CLOUDS,
  ...DATA,
  ...MODELS,
  ...PAYMENTS,
  ...MESSAGING,
  ...OPERATIONS,
  ...WORK_TOOLS,
  ...STANDARDS,
];
