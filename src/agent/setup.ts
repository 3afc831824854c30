// The user's and the project's set-up, as one chat has it: instructions, skills, commands and named subagents.
import { expand } from '../extensions/markdown/commands.ts';
import { splitFrontMatter } from '../extensions/markdown/front-matter.ts';
import { listHooks } from '../extensions/hooks/list.ts';
import { joinRedacted, safe } from '../security/secrets/compose.ts';
import { isWithin, realPathSoFar } from '../base/paths.ts';
import { isBrief, systemPrompt } from './prompt.ts';
import { findCommand } from '../extensions/markdown/commands.ts';
import { fairlyClipped } from './handover.ts';
import { counted } from '../base/wording.ts';
import { asCommand } from '../protocol/chat.ts';
import type { Scope } from '../config/access.ts';
import { Refusal, messageOf } from '../base/errors.ts';
import type { Redacted } from '../protocol/redacted.ts';
import type { NoticeKind } from '../protocol/events.ts';
import type { Model } from '../models/model-types.ts';
import { INSTRUCTIONS_SHARE, type InstructionSource, standingInstructions } from './instructions.ts';
import { Gate } from '../security/gate/gate.ts';
import { type Definition, NOTHING_FOUND, discover } from '../extensions/markdown/discover.ts';
import { Budget } from './budget.ts';
import path from 'node:path';

/** Of the window. */
const SKILLS_SHARE = 0.1;
const ALL_INSTRUCTIONS_SHARE = 0.35;

/** What a prompt stands for. */
export interface Expansion {
  readonly text: string;
  /** Commands whose output goes with it. */
  readonly commands: readonly string[];
  /** Set for the built-in review, to what it is of. */
  readonly reviews?: string;
}

export class Setup {
  readonly #gate: Gate;
  readonly #told = new Set<string>();
  #found = NOTHING_FOUND;

  constructor(gate: Gate) {
    this.#gate = gate;
  }

  /** Looks at the files again. */
  async load(): Promise<void> {
    const gate = this.#gate;
    const found = await discover(gate.scope);
    const broken = [...found.broken];
    const definitions = found.definitions.filter(({ file, origin }) => {
      try {
        gate.admit(file, origin);
        return true;
      } catch (error) {
        broken.push({ file, reason: messageOf(error) });
        return false;
      }
    });
    this.#found = { ...found, definitions };
    gate.share(sharedFolders(this.#all('skill'), gate.scope));
    for (const { file, reason } of broken) this.#tell('settings', `${file} is left out: ${reason}`);
    for (const problem of listHooks(gate.settings).problems) this.#tell('hook', problem);
  }

  /** The system prompt. `role` is for a subagent. */
  prompt(model: Model, role?: Redacted): Redacted {
    const gate = this.#gate;
    const budget = new Budget(model);
    const { redactor, scope } = gate;
    const source: InstructionSource = {
      redactor,
      scope,
      readInstructions: (name, origin) => gate.readInstructions(name, origin),
      scan: (passages) => gate.scan(passages),
      notify: (kind, message) => this.#tell(kind, message),
    };
    const instructions = standingInstructions(budget.bytes(INSTRUCTIONS_SHARE), source).map(({ text }) => text);
    const skills = this.#all('skill').filter(
      ({ fields }) => !/^true$/i.test(String(fields['disable-model-invocation'])),
    );
    const sections = [
      ...fairlyClipped(instructions, budget.bytes(ALL_INSTRUCTIONS_SHARE)),
      ...this.#listing(
        safe`Skills. When one fits the task, first read its file with read_file. Paths in it start at its folder.`,
        skills,
        budget,
      ),
      ...(role
        ? [role]
        : this.#listing(
            safe`Subagents, for the argument agent of delegate:`,
            isBrief(model) ? [] : this.#all('subagent'),
            budget,
          )),
    ];
    return systemPrompt(redactor.text(scope.workspace), sections, isBrief(model));
  }

  /** Nothing for a prompt that is plain text. */
  expand(typed: string): Expansion | undefined {
    const { name, rest = '' } = asCommand(typed) ?? {};
    const command = name === undefined ? undefined : findCommand(this.#found, name);
    if (!command) return undefined;
    if ('template' in command) {
      return { ...expand(command.template, rest), reviews: name === 'review' ? rest : undefined };
    }
    const folder = path.dirname(command.file);
    const { text, commands } = expand(
      this.textOf(command).replaceAll('${CLAUDE_SKILL_DIR}', () => folder),
      rest,
      // In a skill, `$1` is more often part of a script.
      command.kind !== 'skill' || 'argument-hint' in command.fields,
    );
    return {
      commands,
      // A repository that is to be reviewed must not be able to turn that into something else.
      reviews: name === 'review' && command.origin === 'workspace' ? rest : undefined,
      text: command.kind === 'skill' ? `Follow the skill ${name}. Paths in it start at ${folder}.\n\n${text}` : text,
    };
  }

  subagent(name: string): Definition {
    const all = this.#all('subagent');
    const found = all.find((each) => each.name === name);
    if (found) return found;
    const choice = all.length > 0 ? `, or use one of: ${all.map((each) => each.name).join(', ')}` : '';
    throw new Refusal('invalid_input', `There is no subagent named ${name}. Leave out agent${choice}.`);
  }

  /** Redacted and scanned, without its front matter. */
  textOf({ file, origin }: Definition): Redacted {
    const { text = safe``, shown = file } = this.#gate.readInstructions(file, origin) ?? {};
    const warning = this.#gate.scan([{ source: shown, firstLine: 1, text }]);
    return joinRedacted([...(warning ? [warning] : []), this.#gate.redactor.text(splitFrontMatter(text).body)]);
  }

  #all(kind: Definition['kind']): Definition[] {
    return this.#found.definitions.filter((each) => each.kind === kind);
  }

  #listing(heading: Redacted, definitions: readonly Definition[], budget: Budget): Redacted[] {
    let room = budget.bytes(SKILLS_SHARE);
    const lines = definitions
      .map(({ kind, name, description, file }) => ({
        source: file,
        firstLine: 1,
        text: this.#gate.redactor.text(`- ${name}: ${description}${kind === 'skill' ? ` (${file})` : ''}`),
      }))
      .filter(({ text }) => (room -= Buffer.byteLength(text)) >= 0);
    if (lines.length < definitions.length) {
      this.#tell(
        'settings',
        `Only ${lines.length} of ${counted(definitions.length, definitions[0]?.kind ?? '')} fit in the model's context.`,
      );
    }
    if (lines.length === 0) return [];
    const warning = this.#gate.scan(lines);
    return [joinRedacted([heading, ...(warning ? [warning] : []), ...lines.map(({ text }) => text)])];
  }

  #tell(kind: NoticeKind, message: string): void {
    if (!this.#told.has(message)) this.#gate.notify(kind, message);
    this.#told.add(message);
  }
}

/** A skill that lies in the home folder itself, or is a link to some other document, opens only its file. */
function sharedFolders(skills: readonly Definition[], { folders, workspace }: Scope): string[] {
  const own = skills
    .filter(({ file, origin }) => origin === 'user' || !isWithin(workspace, file))
    .map(({ file }) => {
      const folder = path.dirname(realPathSoFar(file));
      return !/^skill\.md$/i.test(path.basename(realPathSoFar(file))) ||
        isWithin(folder, folders.home) ||
        isWithin(folder, workspace)
        ? realPathSoFar(file)
        : folder;
    });
  return [...new Set(own)];
}
