import path from 'node:path';
import { lineCounter } from '../base/lines.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';
import { scanSteering } from '../security/steering/index.ts';

export const FINDING_TYPES = ['secret', 'steering'] as const;
export type FindingType = (typeof FINDING_TYPES)[number];

/** Text to scan, and how to name a place in it. */
export interface Source {
  readonly path: string;
  readonly text: string;
  /** The number in the file of one of the text's lines, or nothing for a line that is only there as context. */
  readonly lineInFile?: (line: number) => number | undefined;
}

/** It never holds the text that was found. */
export interface Finding {
  readonly path: string;
  readonly line: number;
  readonly type: FindingType;
  readonly rule: string;
  readonly reason?: string;
}

type Hit = Omit<Finding, 'path'>;

/** In order of line, with one finding for each rule that a line breaks. */
export function findingsIn(source: Source, redactor: Redactor, only?: FindingType): Finding[] {
  const { lineInFile = (line) => line } = source;
  const hits = [
    ...(only === 'steering' ? [] : secretsIn(source, redactor)),
    ...(only === 'secret' ? [] : steeringIn(source)),
  ];
  const distinct = new Map(hits.map((hit) => [`${hit.line} ${hit.type} ${hit.rule}`, hit]));
  return [...distinct.values()]
    .sort((first, second) => first.line - second.line)
    .flatMap((hit) => {
      const line = lineInFile(hit.line);
      return line === undefined ? [] : [{ path: redactor.text(source.path), ...hit, line }];
    });
}

function secretsIn({ path: file, text }: Source, redactor: Redactor): Hit[] {
  const lineAt = lineCounter(text);
  return redactor
    .find(text, path.resolve(file))
    .map(({ start, kind }) => ({ line: lineAt(start), type: 'secret', rule: kind }));
}

function steeringIn({ path: file, text }: Source): Hit[] {
  return scanSteering(text, file).map(({ line, rule, reason }) => ({ line, type: 'steering', rule, reason }));
}
