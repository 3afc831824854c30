// What the reference is made from, as one module to bundle.
export { settingsSchemas } from '../../src/config/settings-schema.ts';
export { COMMANDS } from '../../src/frontends/cli/command-list.ts';
export { loadCommand } from '../../src/frontends/cli/load-command.ts';
export { askUser } from '../../src/tools/ask-user.ts';
export { DELEGATE } from '../../src/tools/delegate.ts';
export { BUILT_IN_TOOLS } from '../../src/tools/index.ts';
