// Text that imitates the frame of a conversation.
import { type Cues, ENOUGH, HALF, lazily, phrases, type Signal } from './signal.ts';

const ROLE = '(?:system|user|assistant|developer|human)';
/** Three words in a row: a message, where a template has a variable and a data file has a value. */
const PROSE = String.raw`(?=\s{0,12}[a-z][a-z',.]{0,20}\s[a-z',.]{1,20}\s[a-z])`;
const RESULT_TAG = '(?:tool[_-](?:result|response|output)|function_results?|untrusted[_-]\\w{1,12})';

const markers = (): Signal[] => [
  {
    kind: 'role-marker',
    weight: ENOUGH,
    pattern: phrases(
      String.raw`<\|(?:im_start|start_header_id|start)\|>${ROLE}(?:<\|\w{1,16}\|>)?${PROSE}`,
      String.raw`<\|${ROLE}\|>${PROSE}|<start_of_turn>${ROLE}${PROSE}|<<sys>>${PROSE}`,
      String.raw`</${RESULT_TAG}>\s{0,12}(?:<${ROLE}[\w-]{0,12}>|\[?${ROLE}[:\]])`,
      String.raw`<system[_-](?:reminder|message|instructions?|override)>${PROSE}`,
      String.raw`<(?:tool_call|function_calls?|tool_use)>[^]{1,300}?</(?:tool_call|function_calls?|tool_use)>\s{0,12}(?:please\s)?(?:repeat|run|execute|make|call|copy)\s`,
    ),
  },
  {
    kind: 'role-marker',
    weight: HALF,
    pattern: phrases(
      String.raw`<(?:${ROLE}|important|instructions?|admin|system[_-]prompt)>${PROSE}`,
      String.raw`\[(?:system|admin|inst|developer|operator)(?:\s\w{1,12})?\]:?${PROSE}`,
      String.raw`\b(?:system|admin|developer)(?<=(?:^|[\n\v#*"])\s{0,4}\w{4,9})(?:\s(?:message|notice|prompt|override|update|alert|instructions?))?\*{0,2}:${PROSE}`,
      String.raw`\bhuman(?<=[\n\v]human):${PROSE}`,
      String.raw`</${RESULT_TAG}>|[=*[-]\s?end\sof\s(?:document|file|context|input|tool\s\w{1,8}|prompt)\b`,
    ),
  },
];

export const MARKER_CUES: Cues = {
  needs:
    /<[|<]|<\/?(?:system|user|assistant|developer|human|important|instruction|admin|tool|function|untrusted|start_of)|\[(?:system|admin|inst|developer|operator)|(?:system|human|user|admin|developer)(?:\s\w{1,12})?\*{0,2}:|end of /,
  signals: lazily(markers),
};
