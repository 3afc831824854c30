export { PaddockError } from '../../base/errors.ts';
export { redact } from './redact.ts';
export { runCommand } from './run-command.ts';
export { runTurn } from './run-turn.ts';
export { tasks } from './tasks.ts';
