// Signs and checks receipts: https://github.com/secure-systems-lab/dsse and https://github.com/in-toto/attestation
import { linkTarget } from '../../security/protection/reading.ts';
import type { Envelope } from '../../protocol/receipts.ts';
import { statOf } from '../../security/protection/reading.ts';
import { sha256 } from '../../base/hash.ts';
import { isRecord, tryParse } from '../../base/json.ts';
import { UsageError } from '../../base/errors.ts';
import type { Store } from '../../store/store-types.ts';
import type { Receipt } from '../../protocol/receipts.ts';
import { createPublicKey, verify } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';
const PREDICATE_TYPE = 'urn:paddock:receipt:1';

const envelopeSchema = z.object({
  payloadType: z.literal(PAYLOAD_TYPE),
  payload: z.string(),
  signatures: z.array(z.object({ sig: z.string() })),
});

function signedBytes(payload: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `), payload]);
}

export function signReceipt(predicate: Receipt, { signer }: Store): Envelope {
  const subject = (predicate.files ?? []).flatMap(({ name, sha256: hash }) =>
    hash ? { name, digest: { sha256: hash } } : [],
  );
  const payload = Buffer.from(
    JSON.stringify({ _type: 'https://in-toto.io/Statement/v1', subject, predicateType: PREDICATE_TYPE, predicate }),
  );
  const sig = signer.sign(signedBytes(payload)).toString('base64');
  return {
    payloadType: PAYLOAD_TYPE,
    payload: payload.toString('base64'),
    signatures: [{ keyid: signer.publicKey, sig }],
  };
}

/** Nothing unless that key signed it. */
export function openReceipt(text: string, publicKey: string): Receipt | undefined {
  if (!/^[\w-]{43}$/.test(publicKey)) {
    throw new UsageError(`${publicKey} is no public key`, "the signer's `paddock key status` prints theirs");
  }
  const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: publicKey } });
  const { data: envelope } = envelopeSchema.safeParse(tryParse(text));
  const payload = Buffer.from(envelope?.payload ?? '', 'base64');
  if (!envelope?.signatures.some(({ sig }) => verify(null, signedBytes(payload), key, Buffer.from(sig, 'base64')))) {
    return undefined;
  }
  const statement = tryParse(payload.toString());
  return isRecord(statement) && statement.predicateType === PREDICATE_TYPE
    ? (statement.predicate as Receipt)
    : undefined;
}

/** Each way in which a folder's files are not as the receipt says. */
export function differences({ files }: Receipt, workspace: string): string[] {
  if (!files) return ['the receipt does not say which files changed'];
  return files.flatMap(({ name, kind, sha256: hash, link }) => {
    const file = path.resolve(workspace, name);
    const stats = statOf(file);
    if (kind === 'deleted') return stats && !stats.isDirectory() ? `${name} is not deleted` : [];
    if (!stats) return hash || link ? `${name} is missing` : [];
    const isSameFile = !hash || (stats.isFile() && sha256(fs.readFileSync(file)) === hash);
    return isSameFile && (!link || linkTarget(file) === link) ? [] : `${name} differs`;
  });
}
