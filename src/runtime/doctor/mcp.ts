import { counted } from '../../base/wording.ts';
import type { Settings } from '../../config/settings.ts';
import { serverSpecs } from '../../extensions/mcp/server-spec.ts';
import type { Store } from '../../store/store-types.ts';
import type { Check } from './check.ts';

const PATIENCE_MS = 20_000;

/** Starts each enabled server, confined. A chat works without them, so a failure is a warning. */
export async function checkMcp(settings: Settings, store: Store): Promise<Check[]> {
  const specs = serverSpecs(settings).filter((spec) => !spec.settings.disabled);
  if (specs.length === 0) return [];
  const { tryServers } = await import('../../extensions/mcp/trial.ts');
  const reports = await tryServers(specs, { settings, store, signal: AbortSignal.timeout(PATIENCE_MS) });
  return reports.map(({ name, error, hint, warnings, tools }): Check => {
    const title = `MCP server ${name}`;
    const remedy = hint ?? `see \`paddock mcp check ${name}\``;
    if (error !== undefined) return { name: title, status: 'warning', detail: error, remedy };
    const detail = [counted(tools.length, 'tool'), ...warnings].join('; ');
    return warnings.length > 0
      ? { name: title, status: 'warning', detail, remedy }
      : { name: title, status: 'ok', detail };
  });
}
