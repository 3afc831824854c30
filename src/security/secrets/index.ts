import { createHmac, randomBytes } from 'node:crypto';
import { Refusal } from '../../base/errors.ts';
import type { Redacted } from '../../protocol/redacted.ts';
import { Detector } from './detector.ts';
import { Learner } from './learner.ts';
import { findNamedValues } from './named-values.ts';
import { kindOf, placeholderRanges } from './placeholder.ts';
import { merged, replaced } from './ranges.ts';
import type { FileView, HiddenRange, Redactor, RedactorOptions, SecretFinding } from './redactor-types.ts';
import { isCredentialName } from './secret-files.ts';
import { SecretStream } from './stream.ts';
import { LITERAL, Vault } from './vault.ts';

/** Throws a UsageError for a bad pattern in the settings. */
export function createRedactor(options: RedactorOptions = {}): Redactor {
  const vault = new Vault(options);
  const detector = new Detector(options.settings ?? {}, (placeholder) => vault.isIssued(placeholder));
  const { fingerprint = passingFingerprint() } = options;
  const learner = new Learner(detector, vault);
  for (const record of options.remembered ?? []) {
    vault.remember(record);
    if (placeholderRanges(record.value).length === 0) detector.known.remember(record.value, kindOf(record.placeholder));
  }

  function view(text: string, file?: string): FileView {
    const findings = detector.find(text, { file, learn: { start: 0, end: text.length } });
    if (findings.length === 0 && file === undefined) return { text: text as Redacted, hidden: [] };
    return hide(vault, text, findings, file);
  }

  /** A field's name may be all that marks its value as a secret. */
  function field(text: string, name?: string): Redacted {
    if (name === undefined || text.length < 8 || !isCredentialName(name)) return view(text).text;
    const label = `${name}: "`;
    const named = findNamedValues(`${label}${text}"`).filter(({ start }) => start === label.length);
    for (const { end, kind } of named) detector.known.remember(text.slice(0, end - label.length), kind);
    return view(text).text;
  }

  return {
    text: (text) => view(text).text,
    value: <T>(value: T) => mapStrings(value, field) as Redacted<T>,
    view,
    stream: (file) => new SecretStream(detector, (text, findings) => hide(vault, text, findings, file).text, file),
    find: (text, file) => detector.find(text, { file }),
    // With the path, or a guess that is saved as another file would show the same hash.
    disguiseHash: (sha256, file) => fingerprint(`file hash ${sha256} ${file}`),
    placeholdersIn(text, file) {
      const all = [...new Set(placeholderRanges(text).map(({ start, end }) => text.slice(start, end)))];
      return {
        foreign: all.filter((placeholder) => vault.meaning(placeholder, file)?.foreign),
        unknown: all.filter((placeholder) => !vault.meaning(placeholder, file)),
      };
    },
    restore: (text, file) =>
      replaced(text, placeholderRanges(text), ({ start, end }) => realValue(vault, text.slice(start, end), file)),
    learn: (value, kind) => learner.value(value, kind, [], false),
    learnStandIn(standIn, value, kind) {
      learner.value(value, kind);
      learner.value(standIn, kind, [], false);
      vault.standIns.set(standIn, value);
    },
    learnEnvironment: (environment) => learner.environment(environment),
    learnFiles: (files) => learner.files(files),
  };
}

function passingFingerprint(): (text: string) => string {
  let key: Buffer | undefined;
  return (text) =>
    createHmac('sha256', (key ??= randomBytes(32)))
      .update(text)
      .digest('hex');
}

function hide(vault: Vault, text: string, secrets: readonly SecretFinding[], file?: string): FileView {
  const findings = file === undefined ? secrets : withLiterals(vault, text, secrets, file);
  const hidden: HiddenRange[] = [];
  let growth = 0;
  const shown = replaced(text, findings, ({ start, end, kind }) => {
    const placeholder = vault.issue(text.slice(start, end), kind, file);
    hidden.push({ start, end, kind, viewStart: start + growth, viewEnd: start + growth + placeholder.length });
    growth += placeholder.length - (end - start);
    return placeholder;
  });
  return { text: shown as Redacted, hidden };
}

/** A file's literal text that equals a live placeholder gets one of its own, or writing it back would plant the secret. */
function withLiterals(
  vault: Vault,
  text: string,
  secrets: readonly SecretFinding[],
  file: string,
): readonly SecretFinding[] {
  const lookalikes = placeholderRanges(text);
  if (lookalikes.length === 0) return secrets;
  for (const { start, end, kind } of secrets) vault.issue(text.slice(start, end), kind, file);
  const literals = new Set(lookalikes.map(({ start, end }) => text.slice(start, end)));
  const live = new Set([...literals].filter((literal) => vault.isIssued(literal)));
  // Escaping one makes a new placeholder live, which the file may hold as well. The loop visits what it adds.
  for (const literal of live) {
    const escape = vault.issue(literal, LITERAL, file);
    if (literals.has(escape)) live.add(escape);
  }
  for (const literal of literals) if (!live.has(literal)) vault.noteLiteral(literal, file);
  const escaped = lookalikes.filter(({ start, end }) => live.has(text.slice(start, end)));
  return merged([...secrets, ...escaped.map((range) => ({ ...range, kind: LITERAL }))]);
}

function realValue(vault: Vault, placeholder: string, file: string): string {
  const meaning = vault.meaning(placeholder, file);
  if (meaning) return meaning.value;
  throw new Refusal(
    'placeholder',
    `${placeholder} stands for no known value. Read the file again, and copy its placeholders exactly.`,
  );
}

function mapStrings(value: unknown, change: (text: string, name?: string) => string, name?: string): unknown {
  if (typeof value === 'string') return change(value, name);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, name));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapStrings(item, change, key)]));
}
