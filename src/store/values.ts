import type { Json } from '../base/json.ts';
import { type Place, openJson, sealJson } from './cipher.ts';
import { columns } from './columns.ts';
import type { Core } from './core.ts';
import type { Values } from './store-types.ts';

const VALUE = `SELECT ${columns({ tag: 'text', body: 'blob' })} FROM named_values`;

interface Item {
  readonly key: string;
  readonly value: unknown;
}

export function createValues(core: Core): Values {
  const { database, keyring } = core;
  const placeOf = (space: string, tag: string): Place => ['named_values', 'body', space, tag];

  // The gate asks for the same few values at every call.
  const lastTags = new Map<string, { readonly key: string; readonly tag: string }>();

  let writes = 0;

  function tagOf(space: string, key: string): string {
    const last = lastTags.get(space);
    if (last?.key === key) return last.tag;
    const tag = keyring.tag('value', space, key);
    lastTags.set(space, { key, tag });
    return tag;
  }

  function get(space: string, key: string): unknown {
    const tag = tagOf(space, key);
    const sql = `${VALUE} WHERE space = :space AND tag = :tag`;
    const row = database.get<{ body: Buffer }>(sql, { space, tag });
    return row && openJson<Item>(keyring, row.body, placeOf(space, tag)).value;
  }

  function put(space: string, key: string, value: Json): void {
    const tag = tagOf(space, key);
    const body = sealJson(keyring, { key, value }, placeOf(space, tag));
    const sql = 'INSERT INTO named_values VALUES (:space, :tag, :body) ON CONFLICT DO UPDATE SET body = excluded.body';
    writes++;
    database.run(sql, { space, tag, body });
  }

  return {
    cached<T>(read: () => T): () => T {
      let known: { readonly version: string; readonly value: T } | undefined;
      return () => {
        // A batch may yet fail.
        if (database.inTransaction) return read();
        const version = `${database.version()} ${writes}`;
        if (known?.version !== version) known = { version, value: read() };
        return known.value;
      };
    },
    get,
    set: (space, key, value) => core.write(() => put(space, key, value)),
    update: (space, key, change) => core.write(() => put(space, key, change(get(space, key)))),
    delete(space, key) {
      writes++;
      const tag = tagOf(space, key);
      core.write(() => database.run('DELETE FROM named_values WHERE space = :space AND tag = :tag', { space, tag }));
    },
    list(space) {
      const sql = `${VALUE} WHERE space = :space ORDER BY rowid`;
      const rows = database.all<{ tag: string; body: Buffer }>(sql, { space });
      return rows.map(({ tag, body }) => openJson<Item>(keyring, body, placeOf(space, tag)));
    },
  };
}
