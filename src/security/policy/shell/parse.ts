import { type Command, forEachChild, parse, type Redirect, type SyntaxNode } from 'unbash';
import { readArguments } from './options.ts';
import type { ParsedCommand, ShellWord, SimpleCommand } from './shell-types.ts';
import { assignedBy, builtinEvaluates, nodeEvaluates, unknownValue } from './variables.ts';
import { programName, resolveFrom, tidyPath, toShellWord, UNKNOWN_WORDS } from './words.ts';
import { type Wrapped, wrappedBy } from './wrappers.ts';

/** Counts the scripts within the command too. */
const MAX_CHARACTERS = 1_000_000;
const MAX_DEPTH = 200;
const MAX_WRAPPERS = 16;
const MAX_FOLDERS = 8;

const NOT_FILES = /^\/dev\/(?:null|stdout|stderr|fd\/[12])$/;
const SUBSTITUTION_IN_SUBSCRIPT = /\w\[[^\][\n]{0,200}(?:\$\(|`)/;

type Folder = string | undefined;

/** Reads one command line. `folders` holds where the shell may be, the likeliest first. */
class Reader {
  understood = true;
  evaluates = false;
  readonly commands: SimpleCommand[] = [];
  readonly writes: ShellWord[] = [];
  readonly overwrites: ShellWord[] = [];
  #folders: Folder[] = ['.'];
  #visited: Folder[] = ['.'];
  #characters = 0;
  #depth = 0;
  #wrappers = 0;

  read(source: string): void {
    this.#characters += source.length;
    if (this.#characters > MAX_CHARACTERS || source.includes('\0')) this.understood = false;
    else this.#visit(parse(source));
  }

  readonly #visit = (node: SyntaxNode): void => {
    if (this.#depth >= MAX_DEPTH) {
      this.understood = false;
      return;
    }
    this.#depth++;
    this.evaluates ||= nodeEvaluates(node);
    this.#note(node);
    this.#descend(node);
    this.#depth--;
  };

  #note(node: SyntaxNode): void {
    switch (node.type) {
      case 'Script':
        // An error in a substitution is reported on the nested script alone.
        if (node.errors?.length) this.understood = false;
        break;
      case 'CommandExpansion':
      case 'ProcessSubstitution':
      case 'ArithmeticCommandExpansion':
        if (!node.script) this.understood = false;
        break;
      case 'Transform':
        // `${name@P}` runs the substitutions in the value.
        if (node.operand.text === 'P') this.understood = false;
        break;
      case 'Unknown':
        this.understood = false;
        break;
      case 'ParameterExpansion':
        if (node.operation?.operator.endsWith('=')) this.#assign(node.parameter);
        break;
      case 'For':
      case 'Select':
        this.#assign(node.name.value);
        break;
      case 'FileDescriptorVariable':
        this.#assign(node.name);
        break;
      case 'Redirect':
        this.#redirect(node);
        break;
      default:
    }
  }

  #descend(node: SyntaxNode): void {
    const visitChildren = (): void => forEachChild(node, this.#visit);
    switch (node.type) {
      case 'Command':
        visitChildren();
        return this.#command(node);
      case 'Subshell':
      case 'CommandExpansion':
      case 'ProcessSubstitution':
        return this.#inSubshell(visitChildren);
      case 'Pipeline':
        if (node.commands.length > 1) return forEachChild(node, (part) => this.#inSubshell(() => this.#visit(part)));
        visitChildren();
        return this.#allowForFailedMoves();
      case 'Redirected':
        // The files are opened before the body can change folder.
        return [...node.redirects, node.command].forEach(this.#visit);
      case 'AndOr':
        return node.commands.forEach((part, index) => {
          this.#visit(part);
          if (node.operators[index] === '||') this.#allowForFailedMoves();
        });
      case 'Statement':
        visitChildren();
        return this.#allowForFailedMoves();
      default:
        return visitChildren();
    }
  }

  #inSubshell(action: () => void): void {
    const [folders, visited] = [this.#folders, this.#visited];
    action();
    [this.#folders, this.#visited] = [folders, visited];
  }

  /** Only `&&` proves that a `cd` worked. After anything else the shell may still be in an earlier folder. */
  #allowForFailedMoves(): void {
    if (this.#visited.length > 1) this.#folders = bounded([...this.#folders, ...this.#visited]);
  }

  #move(target: ShellWord | undefined): void {
    const moved = this.#folders.map((folder) => target?.literal && resolveFrom(folder, target.text));
    this.#folders = bounded(moved.map((folder) => (folder ? tidyPath(folder) : undefined)));
    this.#visited = bounded([...this.#visited, ...this.#folders]);
  }

  #redirect({ operator, target }: Redirect): void {
    if (!target || operator === '<' || operator === '<&') return;
    const word = toShellWord(target);
    if (target.parts?.length === 1 && target.parts[0]?.type === 'ProcessSubstitution') return;
    if (word.literal && (NOT_FILES.test(word.text) || (operator === '>&' && /^(?:\d+-?|-)$/.test(word.text)))) return;
    const inFolder = (folder: Folder): ShellWord => {
      const text = resolveFrom(folder, word.text);
      return { text: text ?? word.text, literal: text !== undefined };
    };
    const files = !word.literal || word.text.startsWith('/') ? [word] : this.#folders.map(inFolder);
    this.writes.push(...files);
    if (!operator.endsWith('>>') && operator !== '<>') this.overwrites.push(...files);
  }

  #assign(name: string): void {
    this.#run([], [unknownValue(name)], undefined);
  }

  #command(node: Command): void {
    const words = node.name ? [node.name, ...node.args].map(toShellWord) : [];
    const assignments = node.prefix.filter((part) => part.type === 'Assignment').map(toShellWord);
    if (words.length + assignments.length > 0) this.#run(words, assignments, node);
  }

  #run(words: readonly ShellWord[], leading: readonly ShellWord[], node: Command | undefined): void {
    const [first, ...args] = words;
    const program = (first && programName(first)) ?? '';
    const assignments = [...leading, ...assignedBy(program, args)];
    const assigns = assignments.map(({ text }) => text.slice(0, text.indexOf('=')));
    this.commands.push({ words, assigns, assignments, folder: this.#folders[0], wrapped: this.#wrappers > 0 });
    this.evaluates ||= builtinEvaluates(program, args) || assigns.some((name) => !/^\w+$/.test(name));
    if (program === 'cd' || program === 'pushd' || program === 'popd') this.#move(readArguments(args).operands[0]);
    for (const launch of wrappedBy(program, args)) {
      if (this.#wrappers >= MAX_WRAPPERS) {
        this.understood = false;
        return;
      }
      this.#wrappers++;
      if (/^(?:eval|command|builtin)$/.test(program)) this.#launch(launch, node);
      else this.#inSubshell(() => this.#launch(launch, node));
      this.#wrappers--;
    }
  }

  #launch(launch: Wrapped, node: Command | undefined): void {
    if (launch.kind === 'command') {
      if (launch.folder) this.#move(launch.folder);
      return this.#run(launch.words, launch.assignments ?? [], node);
    }
    const source = launch.kind === 'script' ? launch.source : inputOf(node);
    if (!source.literal) this.understood = false;
    this.read(source.text);
  }
}

function bounded(folders: readonly Folder[]): Folder[] {
  const distinct = [...new Set(folders)];
  return distinct.length > MAX_FOLDERS ? [...distinct.slice(0, MAX_FOLDERS - 1), undefined] : distinct;
}

/** What a here-document or here-string gives a command to read. */
function inputOf(node: Command | undefined): ShellWord {
  const input = node?.redirects.findLast(({ operator, descriptor }) => operator.startsWith('<') && !descriptor);
  if (input?.type === 'HereString' && input.target) return toShellWord(input.target);
  if (input?.type !== 'HereDoc') return UNKNOWN_WORDS;
  return { text: input.body.text, literal: input.delimiter?.quoted === true || !/[$`\\]/.test(input.body.text) };
}

/** Finds every simple command and every redirect in a bash command line. Never throws. */
export function parseCommand(command: string): ParsedCommand {
  const reader = new Reader();
  try {
    reader.read(command);
  } catch {
    // Whatever stopped the parser, what it found so far is incomplete.
    reader.understood = false;
  }
  const { understood, evaluates, commands, writes, overwrites } = reader;
  return {
    understood: understood && !(evaluates && SUBSTITUTION_IN_SUBSCRIPT.test(command)),
    evaluates,
    commands,
    writes,
    overwrites,
  };
}
