export interface ShellWord {
  /** With quotes removed. An expansion keeps its source text. */
  readonly text: string;
  /** False when the shell would expand it: a variable, a substitution, a glob, braces or a tilde. */
  readonly literal: boolean;
}

export interface SimpleCommand {
  /** The program and its arguments, without leading assignments. */
  readonly words: readonly ShellWord[];
  /** Names that are assigned for this command, or by it. */
  readonly assigns: readonly string[];
  /** The same, as `NAME=value`. A value that cannot be known is left empty. */
  readonly assignments: readonly ShellWord[];
  /** Where it runs if every `cd` succeeds, from where the shell starts. Undefined after a computed `cd`. */
  readonly folder: string | undefined;
  /** True when another command starts this one: `env X`, `sh -c X`, `xargs X`, `find -exec X`. */
  readonly wrapped: boolean;
}

export interface ParsedCommand {
  /** False when some part could not be parsed, so that `commands` may be missing something. */
  readonly understood: boolean;
  /** True when the shell evaluates a value as arithmetic or as a name, which runs any substitution in that value. */
  readonly evaluates: boolean;
  /** Every simple command, wherever it is nested. */
  readonly commands: readonly SimpleCommand[];
  /**
   * Files that redirects write, from where the shell starts: after a `cd`, once for each folder that it may be in.
   * Descriptor copies and /dev/null are left out.
   */
  readonly writes: readonly ShellWord[];
  /** Those of them that are emptied first. */
  readonly overwrites?: readonly ShellWord[];
}
