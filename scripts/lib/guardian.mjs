import { installCommand } from './prepare.mjs';
import { fail, filesBelow, inProject, isOnPath, step } from './project.mjs';

export const GUARDIAN_SOURCES = filesBelow(inProject('guardian')).filter((file) => /\.[ch]$/.test(file));

/** Static, so that no library named in a command's environment is loaded before the confinement is in place. */
export const RELEASE_FLAGS = ['-O2', '-static', '-s', '-D_FORTIFY_SOURCE=2', '-fstack-protector-strong'];

export function compileGuardian(output, flags, compiler = process.env.CC || 'cc') {
  if (!isOnPath(compiler)) fail(`the C compiler \`${compiler}\` is not installed`, installCommand('compiler'));
  const units = GUARDIAN_SOURCES.filter((file) => file.endsWith('.c'));
  const hint = `the guardian needs a static C library and the headers of Linux 5.13 or later; ${installCommand('compiler')}`;
  step(compiler, ['-std=gnu11', '-Wall', '-Wextra', '-pthread', ...flags, '-o', output, ...units], hint);
}

/** `packages` are Debian's, for a machine with the other processor. */
export function compilersByProcessor() {
  return [
    { arch: 'x64', compiler: 'x86_64-linux-gnu-gcc', packages: 'gcc-x86-64-linux-gnu libc6-dev-amd64-cross' },
    { arch: 'arm64', compiler: 'aarch64-linux-gnu-gcc', packages: 'gcc-aarch64-linux-gnu libc6-dev-arm64-cross' },
  ].map((target) => (target.arch === process.arch ? { ...target, compiler: process.env.CC || 'cc' } : target));
}
