// A release is accepted for its key, never for its host.
import fs from 'node:fs';
import { PaddockError, UsageError } from '../base/errors.ts';
import { sha256 } from '../base/hash.ts';
import type { Environment } from '../config/folders.ts';
import { Feed } from './feed.ts';
import * as formats from './formats.ts';
import { Installation } from './installation.ts';
import { trustedKeys, verifyManifest } from './signatures.ts';
import { stage } from './stage.ts';

export interface UpdateRequest {
  readonly root: string;
  readonly environment: Environment;
  readonly feed?: string;
  /** Only looks. */
  readonly check?: boolean;
}

export interface Outcome {
  readonly status: 'current' | 'available' | 'updated' | 'rolled_back';
  /** The version that was in use when the command began. */
  readonly from: string;
  readonly to: string;
}

export async function update({ root, environment, feed: address, check }: UpdateRequest): Promise<Outcome> {
  const installation = new Installation(root);
  const feed = new Feed(chooseFeed(installation.trust(), address), environment);
  try {
    if (!check) return await installation.exclusively(() => install(installation, feed));
    const from = installation.state().current.version;
    const { version: to } = await acceptedManifest(installation, feed);
    return { status: to === from ? 'current' : 'available', from, to };
  } finally {
    await feed.close();
  }
}

/** Swaps the current release with the one before it. */
export function rollBack(root: string): Promise<Outcome> {
  const installation = new Installation(root);
  return installation.exclusively(() => {
    const state = installation.state();
    const { current, previous } = state;
    if (!previous || !fs.existsSync(installation.path(previous.folder, 'dist/paddock.js'))) {
      throw new PaddockError('update_no_previous', `there is no version to go back to from ${current.version}`, {
        hint: 'only `paddock update` keeps the version before; install an older one as docs/install.md says',
      });
    }
    installation.switchTo({ ...state, current: previous, previous: current });
    return { status: 'rolled_back', from: current.version, to: previous.version };
  });
}

function chooseFeed(trust: formats.Trust, named: string | undefined): string {
  if (trust.keys.length === 0) {
    throw new PaddockError(
      'update_no_keys',
      `the trust list (${formats.TRUST_FILE}) is empty, so no release can be verified`,
      {
        hint: 'install a newer version the way you installed this one; a maintainer makes a key as docs/development/releases.md says',
      },
    );
  }
  if (trustedKeys(trust).length === 0) {
    throw new PaddockError('update_no_keys', 'every key that this version trusts has been revoked', {
      hint: 'if you went back to it, `paddock update --rollback` returns to the newer one; otherwise install Paddock again',
    });
  }
  const address = named ?? trust.feed;
  if (!address) throw new UsageError('this version names no feed', 'name one with --feed URL');
  return address;
}

async function install(installation: Installation, feed: Feed): Promise<Outcome> {
  const state = installation.state();
  const manifest = await acceptedManifest(installation, feed);
  const versions = { from: state.current.version, to: manifest.version };
  if (versions.from === versions.to) return { status: 'current', ...versions };

  const staged = stage(installation, manifest, await verifiedArchive(manifest, feed));
  const revoked = [...new Set([...installation.trust().revoked, ...staged.revoked])];
  installation.switchTo({ ...state, current: staged.release, previous: state.current, revoked });
  return { status: 'updated', ...versions };
}

async function acceptedManifest(installation: Installation, feed: Feed): Promise<formats.Manifest> {
  const bytes = await feed.read(formats.MANIFEST_FILE, formats.MAX_DOCUMENT_BYTES);
  const signatures = await feed.read(formats.SIGNATURES_FILE, formats.MAX_DOCUMENT_BYTES);
  // Before it is parsed, so that the parser meets only what a maintainer wrote.
  verifyManifest(bytes, signatures.toString(), installation.trust());
  const manifest = formats.parseManifest(bytes);
  checkApplies(manifest, installation.state().current.version);
  return manifest;
}

function checkApplies({ version, expires, node }: formats.Manifest, current: string): void {
  // Otherwise a host could hide a fix for ever, behind a manifest that was once true.
  if (Date.parse(expires) <= Date.now()) {
    throw new PaddockError('update_expired', `the manifest of version ${version} expired at ${expires}`, {
      hint: "check this machine's clock; if it is right, the feed is out of date",
    });
  }
  if (formats.compareVersions(version, current) < 0) {
    throw new PaddockError('update_older', `the feed offers version ${version}, which is older than ${current}`, {
      hint: 'the feed is out of date; to go back on purpose, run `paddock update --rollback`',
    });
  }
  if (formats.compareVersions(process.versions.node, node) < 0) {
    throw new PaddockError('update_old_node', `version ${version} needs Node ${node}, and this is ${process.version}`, {
      hint: 'install a newer Node, then try again',
    });
  }
}

async function verifiedArchive({ archive }: formats.Manifest, feed: Feed): Promise<Buffer> {
  const bytes = await feed.read(archive.name, archive.size);
  if (bytes.length === archive.size && sha256(bytes) === archive.sha256) return bytes;
  throw new PaddockError('update_changed', `${archive.name} is not the file that was signed`, {
    hint: 'the feed is damaged or was tampered with; nothing was installed',
  });
}
