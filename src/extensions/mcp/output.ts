import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { isRecord } from '../../base/json.ts';
import { formatBytes } from '../../base/wording.ts';
import type { Image } from '../../protocol/calls.ts';
import { MAX_RESULT_BYTES } from '../../security/gate/tool.ts';
import { MAX_IMAGE_BYTES, imageTypeOf } from '../../tools/files/image.ts';

const MAX_IMAGES = 8;

/** A server's result as text and images. Binary data never becomes text. */
export function outputOf({ content, structuredContent }: CallToolResult): { text: string; images: Image[] } {
  const images: Image[] = [];
  const binaries = new Set<unknown>();
  const nameBinary = (base64: string, declaredType = 'unknown type'): string => {
    const bytes = Buffer.from(base64, 'base64');
    const mediaType = imageTypeOf(bytes);
    const isPassed = mediaType !== undefined && bytes.length <= MAX_IMAGE_BYTES && images.length < MAX_IMAGES;
    if (isPassed) images.push({ mediaType, base64: bytes.toString('base64') });
    binaries.add(base64);
    return `[${mediaType ?? declaredType}, ${formatBytes(bytes.length)}${isPassed ? '' : ', left out'}]`;
  };
  const texts = content.map((block) => textOf(block, nameBinary));
  if (structuredContent !== undefined) {
    const json = JSON.stringify(structuredContent, (_key, value: unknown) => (binaries.has(value) ? '' : value));
    if (addsTo(texts.join('\n'), json, binaries.size > 0)) texts.push(json);
  }
  return { text: texts.join('\n') || '[The result is empty.]', images };
}

function textOf(block: ContentBlock, nameBinary: (base64: string, type?: string) => string): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
    case 'audio':
      return nameBinary(block.data, block.mimeType);
    case 'resource_link':
      return `[${block.name}: ${block.uri}]`;
    case 'resource': {
      const { resource } = block;
      return `[${resource.uri}]\n${'text' in resource ? resource.text : nameBinary(resource.blob, resource.mimeType)}`;
    }
  }
}

/** Most servers say the same in both forms, and the model should not read it twice. */
function addsTo(text: string, json: string, hasBinaries: boolean): boolean {
  if (text === '') return true;
  if (text.length > MAX_RESULT_BYTES) return false;
  if (hasBinaries || json.length > MAX_RESULT_BYTES) return true;
  return !leavesOf(JSON.parse(json)).every((leaf) => text.includes(leaf) || text.includes(JSON.stringify(leaf)));
}

/** Every plain value in JSON data, as text. */
export function leavesOf(value: unknown): string[] {
  return Array.isArray(value) || isRecord(value) ? Object.values(value).flatMap(leavesOf) : [String(value)];
}
