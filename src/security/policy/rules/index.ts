export { compileRules, type Rules } from './compile.ts';
export { matchRules } from './match.ts';
export { suggestRules } from './suggest.ts';
