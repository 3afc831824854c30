// What a release consists of. Every later release must stay readable here, so unknown fields are passed over.
import * as z from 'zod';
import { PaddockError, messageOf } from '../base/errors.ts';

const PACKAGE_NAME = 'paddock-agent';
export const MANIFEST_FILE = 'manifest.json';
export const SIGNATURES_FILE = 'manifest.sig';
export const TRUST_FILE = 'release/trust.json';
export const MAX_DOCUMENT_BYTES = 64 * 1024;
export const MAX_FILE_BYTES = 512 * 1024 * 1024;

export const version = z.string().regex(/^(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){2}$/, 'It must be like 1.2.3');

/** An Ed25519 key as SubjectPublicKeyInfo in base64, in its one spelling, so that a revoked key has no other name. */
export const publicKey = z
  .string()
  .regex(/^MCowBQYDK2VwAyEA[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$/, 'It must be an Ed25519 public key');

const releaseFile = z.object({
  name: z.string().regex(/^[A-Za-z0-9][\w.-]{0,127}$/, 'It must be a plain file name'),
  size: z.int().positive().max(MAX_FILE_BYTES),
  sha256: z.string().regex(/^[0-9a-f]{64}$/),
});

const manifest = z
  .object({
    format: z.literal(1),
    name: z.literal(PACKAGE_NAME),
    version,
    /** The oldest Node that runs it. */
    node: version,
    expires: z.iso.datetime(),
    files: z.array(releaseFile),
  })
  .refine(({ files }) => new Set(files.map(({ name }) => name)).size === files.length, 'A file is listed twice')
  .transform((fields, context) => {
    const archive = fields.files.find(({ name }) => name === archiveName(fields.version));
    if (archive) return { ...fields, archive };
    context.addIssue(`It does not list ${archiveName(fields.version)}`);
    return z.NEVER;
  });

const trust = z.object({
  format: z.literal(1),
  /** Where to look when no feed is named. It earns no trust. */
  feed: z.string().optional(),
  keys: z.array(publicKey),
  revoked: z.array(publicKey),
});

export type Manifest = z.infer<typeof manifest>;
export type Trust = z.infer<typeof trust>;

export function archiveName(releaseVersion: string): string {
  return `${PACKAGE_NAME}-${releaseVersion}.tgz`;
}

export function parseManifest(bytes: Uint8Array): Manifest {
  return parseDocument(bytes, manifest, 'the manifest', 'install this release by hand; see docs/install.md');
}

export function parseTrust(bytes: Uint8Array): Trust {
  return parseDocument(bytes, trust, TRUST_FILE, 'docs/development/releases.md describes this file');
}

export function parseDocument<T>(bytes: Uint8Array, schema: z.ZodType<T>, name: string, hint: string): T {
  try {
    return schema.parse(JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes)));
  } catch (error) {
    const cause = error instanceof z.ZodError ? `\n${z.prettifyError(error)}` : ` ${messageOf(error)}`;
    throw new PaddockError('update_unreadable', `${name} is not in a form that this version reads:${cause}`, { hint });
  }
}

/** Negative when `one` is older. */
export function compareVersions(one: string, other: string): number {
  const others = other.split('.').map(Number);
  const differences = one.split('.').map((part, index) => Number.parseInt(part, 10) - (others[index] ?? 0));
  return differences.find((difference) => difference !== 0) ?? 0;
}
