export { BUILT_IN_TOOLS } from '../tools/index.ts';
export { inputSchemaOf } from '../security/gate/tool-schema.ts';
