// Editors complete and check settings with this file; see docs/settings.md.
import fs from 'node:fs';
import * as z from 'zod';
import { importSource } from '../lib/bundling.mjs';
import { inProject } from '../lib/project.mjs';

const { settingsSchemas } = await importSource('src/config/settings-schema.ts');
const schema = { ...z.toJSONSchema(settingsSchemas().settings, { io: 'input' }), title: 'Paddock settings' };
fs.writeFileSync(inProject('dist/settings.schema.json'), `${JSON.stringify(schema, null, 2)}\n`);
