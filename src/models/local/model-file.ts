import fs from 'node:fs';
import path from 'node:path';
import { gguf, type GGUFParseOutput, parseGgufShardFilename } from '@huggingface/gguf';
import { messageOf, UsageError } from '../../base/errors.ts';
import { countIn, textIn } from '../loose-json.ts';
import type { ModelShape } from './fit.ts';

/** A GGUF model on disk, with what its header says. */
export interface ModelFile extends ModelShape {
  /** One file, or the parts of a split model in order. */
  readonly parts: readonly string[];
  /** A template beside the model, which replaces the one inside it. */
  readonly templateFile: string | undefined;
  readonly takesTools: boolean;
  readonly parameters: number;
}

const GET_ANOTHER = 'give a GGUF file, or get one with `paddock models pull NAME`';
const GET_AGAIN = 'the download was probably cut short; fetch it again';
const MAX_SPLIT_PARTS = 1000;
/** The bits that a weight takes in the plain tensor types, by number. A quantised one takes at least one. */
const BITS = new Map([
  [0, 32],
  [1, 16],
  [8, 8.5],
  [12, 4.5],
  [13, 5.5],
  [14, 6.5625],
  [30, 16],
]);

export async function inspectModelFile(file: string): Promise<ModelFile> {
  const parts = partsOf(path.resolve(file));
  const [first = file] = parts;
  const headers: GGUFParseOutput[] = [];
  for (const part of parts) headers.push(await readHeader(part));
  const metadata: Record<string, unknown> = { ...headers[0]?.metadata };
  const field = (name: string) => metadata[`${textIn(metadata['general.architecture'])}.${name}`];
  const layers = Number(field('block_count'));
  const trainedWindow = Number(field('context_length'));
  if (!(layers > 0 && trainedWindow > 0) || field('attention.causal') === false) {
    throw new UsageError(`${first} is a GGUF file, but no model that can chat`, GET_ANOTHER);
  }
  const templateFile = fs.existsSync(templatePathOf(first)) ? templatePathOf(first) : undefined;
  const templates = templateFile
    ? [fs.readFileSync(templateFile, 'utf8')]
    : [metadata['tokenizer.chat_template'], metadata['tokenizer.chat_template.tool_use']];
  return {
    parts,
    templateFile,
    takesTools: templates.some((template) => /\btools\b/.test(textIn(template))),
    parameters: headers.flatMap(({ tensorInfos }) => tensorInfos).reduce((sum, { shape }) => sum + weightsIn(shape), 0),
    bytes: parts.reduce((sum, part) => sum + fs.statSync(part).size, 0),
    layers,
    trainedWindow,
    cacheBytesPerToken: cacheBytesPerToken(field, layers),
  };
}

export function requireTools({ takesTools, parts: [first = ''] }: ModelFile, name: string): void {
  if (takesTools) return;
  throw new UsageError(
    `the chat template of ${name} has no place for tools, so it cannot drive the agent`,
    `choose one from \`paddock models recommend\`, or save a template that has as ${templatePathOf(first)}`,
  );
}

function templatePathOf(file: string): string {
  return `${file.replace(/\.gguf$/i, '')}.jinja`;
}

/** The names of all parts of a split model, given any one of them. */
export function partsOf(file: string): string[] {
  const split = parseGgufShardFilename(file);
  const count = Number(split?.total);
  if (!split || !(count > 0 && count <= MAX_SPLIT_PARTS)) return [file];
  const numbered = (index: number) => `${split.prefix}-${String(index + 1).padStart(5, '0')}-of-${split.total}.gguf`;
  return Array.from({ length: count }, (_, index) => numbered(index));
}

async function readHeader(file: string): Promise<GGUFParseOutput> {
  const status = fs.statSync(file, { throwIfNoEntry: false });
  if (!status?.isFile()) throw new UsageError(`${file} ${status ? 'is not a file' : 'does not exist'}`, GET_ANOTHER);
  const header = await gguf(file, { allowLocalFile: true }).catch((error: unknown) => {
    if (status.size === 0 || /magic/.test(messageOf(error))) {
      throw new UsageError(`${file} is not a GGUF model`, GET_ANOTHER);
    }
    throw new UsageError(`the header of ${file} cannot be read: ${messageOf(error)}`, GET_AGAIN);
  });
  const ends = header.tensorInfos.map(({ offset, shape, dtype }) => {
    return Number(header.tensorDataOffset + offset) + (weightsIn(shape) * (BITS.get(dtype) ?? 1)) / 8;
  });
  if (header.tensorInfoByteRange[1] > status.size || ends.some((end) => end > status.size)) {
    throw new UsageError(`${file} is shorter than its header says`, GET_AGAIN);
  }
  return header;
}

function weightsIn(shape: readonly bigint[]): number {
  return shape.reduce((product, length) => product * Number(length), 1);
}

/** Keys and values at 16 bits. Hybrid models keep them for some layers only; sliding windows are counted in full. */
function cacheBytesPerToken(field: (name: string) => unknown, layers: number): number {
  const perLayer = (name: string) => [field(name)].flat().map((value) => countIn(Number(value)));
  const heads = Math.max(...perLayer('attention.head_count'));
  if (heads === 0) return 0;
  const cached = field('attention.head_count_kv') === undefined ? [heads] : perLayer('attention.head_count_kv');
  const meanCached = cached.reduce((sum, count) => sum + count, 0) / cached.length;
  const width = (name: string) =>
    Number(field(`attention.${name}_length`) ?? countIn(field('embedding_length')) / heads);
  const attentionLayers = layers / (countIn(field('full_attention_interval')) || 1);
  return attentionLayers * meanCached * (width('key') + width('value')) * 2;
}
