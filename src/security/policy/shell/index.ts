export { parseCmdLine } from './cmd.ts';
export { deletionTargets } from './deletions.ts';
export { parseCommand } from './parse.ts';
