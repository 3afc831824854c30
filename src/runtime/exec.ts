export { runProgram } from '../security/gate/exec.ts';
