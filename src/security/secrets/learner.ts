import fs from 'node:fs';
import { readSmallFile } from '../../base/small-file.ts';
import type { Detector } from './detector.ts';
import { kindForName } from './named-values.ts';
import { isBlank, isWeak } from './randomness.ts';
import { findSecretFileValues, isLocation, multiLineValues } from './secret-file-values.ts';
import { isCredentialName } from './secret-files.ts';
import type { Vault } from './vault.ts';
import { urlCredentials } from './web-credentials.ts';

const LARGEST_SECRET_FILE = 1024 * 1024;

/** Tells the detector exact values, before any command can print them. */
export class Learner {
  readonly #detector: Detector;
  readonly #vault: Vault;
  readonly #versions = new Map<string, string>();

  constructor(detector: Detector, vault: Vault) {
    this.#detector = detector;
    this.#vault = vault;
  }

  /** A weak value is hidden only after one of its labels. */
  value(value: string, kind: string, labels: readonly string[] = [], isInReach = true): void {
    if (this.#detector.isExempt(value)) return;
    const { known } = this.#detector;
    if (isWeak(value)) for (const label of labels) known.learnLabelled(label, value, kind);
    else known.learn(value, kind, isInReach);
  }

  environment(environment: Readonly<Record<string, string | undefined>>): void {
    for (const [name, value] of Object.entries(environment)) {
      if (!value || isBlank(value) || /^(?:true|false|[01])$/i.test(value)) continue;
      if (isCredentialName(name) && !isLocation(value)) this.value(value, kindForName(name), [`${name}=`]);
      if (!value.includes('@')) continue;
      for (const { start, end, kind } of urlCredentials(value)) {
        this.value(value.slice(start, end), kind, [`${name}=${value.slice(0, start)}`]);
      }
    }
  }

  files(files: readonly string[]): void {
    for (const file of files) {
      const text = this.#readIfChanged(file);
      if (text !== undefined) this.#file(text, file);
    }
  }

  #file(text: string, file: string): void {
    const values: string[] = [];
    for (const { start, end, kind } of this.#detector.recognise(text)) {
      values.push(text.slice(start, end));
      this.value(text.slice(start, end), kind);
    }
    for (const { start, end, kind, label, name } of findSecretFileValues(text, file)) {
      const value = text.slice(start, end);
      values.push(value);
      const labels = [text.slice(label, start), ...(name ? [`${name}=`] : [])];
      // Some parsers start a comment at any #, and others only after a space.
      const spellings = new Set([value, unescaped(value, kind), value.replace(/(?<=.{8})#.*/, '')]);
      for (const spelling of spellings) this.value(spelling, kind, labels);
    }
    for (const value of multiLineValues(text)) {
      values.push(...value.split('\n').map((line) => line.trim()));
      this.value(value, 'credential');
    }
    this.#vault.noteTaught(file, values);
  }

  #readIfChanged(file: string): string | undefined {
    try {
      const status = fs.statSync(file);
      const version = `${status.ino} ${status.size} ${status.mtimeMs} ${status.ctimeMs}`;
      if (!status.isFile() || this.#versions.get(file) === version) return undefined;
      const text = readSmallFile(file, LARGEST_SECRET_FILE)?.text;
      this.#versions.set(file, version);
      return text;
    } catch {
      // What Paddock cannot read, its commands cannot print. A giant is left to the rules.
      return undefined;
    }
  }
}

/** The value as a program sees it once it has parsed the file. */
export function unescaped(value: string, kind: string): string {
  if (kind === 'url-password') {
    return new URLSearchParams(`v=${value.replace(/[+&]/g, encodeURIComponent)}`).get('v') ?? value;
  }
  return value.replace(/\\(.)/g, (_, character: string) => (character === 'n' ? '\n' : character));
}
