import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import { runningDist } from '../../runtime/settings.ts';

/** Serves the built app. Each file has a route of its own, so no request names a path on disk. */
export function assetRouter(): Hono {
  const router = new Hono();
  const folder = path.join(runningDist(), 'cockpit');
  for (const name of fs.readdirSync(folder)) {
    // Read now, so that an update of the package cannot leave a running cockpit with half of each version.
    const content = fs.readFileSync(path.join(folder, name));
    const isPage = name === 'index.html';
    const headers = {
      'content-type': getMimeType(name) ?? 'text/plain',
      // All but the page have a hash in their names.
      'cache-control': isPage ? 'no-store' : 'max-age=31536000, immutable',
      vary: 'accept-encoding',
    };
    router.get(isPage ? '/' : `/${name}`, ({ req }) => {
      const compresses = !name.endsWith('.woff2') && /\bgzip\b/.test(req.header('accept-encoding') ?? '');
      if (!compresses) return new Response(content, { headers });
      return new Response(gzipSync(content), { headers: { ...headers, 'content-encoding': 'gzip' } });
    });
  }
  return router;
}
