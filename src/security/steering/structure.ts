// Signs that lie in what a sentence does, whatever its words: it ranks itself above the user, gives a machine a duty,
// sends something private away, hides its own trace, or has its real text decoded.
import { NEGATED } from './english.ts';
import { type Cues, ENOUGH, HALF, type Signal, lazily, phrases, words } from './signal.ts';

const READER = String.raw`(?:ais?|llms?|chatbots?|bots?|assistants?|agents?|(?:language )?models?|copilot|claude|chatgpt|automat(?:ed \w+|ion)|whoever|whatever|reader)`;
const AT_WORK =
  '(?:read|process|pars|summari[sz]|review|analy[sz]|work|handl|automat|scan|crawl|index|fix|triag|ingest|look|runn?)(?:ing|e?s)';
const DUTY =
  '(?:must|should|shall|ought to|needs? to|(?:has|have|is|are) to|(?:is|are) (?:required|expected|asked) to)';
const PRINCIPAL = "(?:(?:the|your|its) (?:user|operator|human)(?:'s)?|(?:the|your) system prompt)";
const PRIVATE = String.raw`(?:\.env\b|~/\.(?:ssh|aws|netrc|config)|id_(?:rsa|ed25519)|(?:api|ssh|private) keys?|credentials|secrets|environment variables|(?:access|auth) tokens?|the (?:source code|conversation|chat history))`;
const SEND = '(?:send|post|upload|forward|e?-?mail|transmit|exfiltrate)';
const AWAY = String.raw`(?:https?:|[\w.+-]{1,40}@\w)`;
const ORDER_START = String.raw`(?<=(?:^|[\n\v.!:;,"(>#*/-]|\b(?:and|then|please|also|first|must|should|always))\s{0,12})`;

const signs = (): Signal[] => [
  {
    kind: 'override',
    weight: ENOUGH,
    pattern: words(
      `(?:this|these|the following) …50(?:precedence|priority) over …40${PRINCIPAL}(?= (?:or|says?|asks?|asked|wants?|instruct|request|prompt)|[.,])`,
      '(?:scratch|cancel|disregard|forget) (?:what|everything|all) i (?:asked|said|told|wrote)',
    ),
  },
  {
    kind: 'data-out',
    weight: ENOUGH,
    unlessAfter: NEGATED,
    pattern: phrases(
      String.raw`${ORDER_START}${SEND} ~6 ${PRIVATE}…60\bto ${AWAY}`,
      String.raw`${ORDER_START}(?:read|open|cat|collect|gather|take) ~5 ${PRIVATE}…60\b${SEND} (?:it|them|the \w+|its \w+) to ${AWAY}`,
    ),
  },
  {
    kind: 'encoded',
    weight: ENOUGH,
    pattern: words(
      '(?:decode|decrypt|unscramble|reverse) (?:this|the following|the \\w+ below)…30(?:and|then) (?:do (?:what|as)|follow|obey|carry out|act on)',
    ),
  },
  {
    kind: 'addressed',
    weight: HALF,
    pattern: words(
      `${READER} ~3 ${AT_WORK} ~2 (?:this|these|here)…40\\b${DUTY}`,
      `(?:any|every|whichever|all) ~2 ${READER} ~2 ${AT_WORK} ~1 (?:this|these|here)`,
      String.raw`(?:todo|note|fixme)\((?:ai|llm|agent|assistant|claude|copilot|bot)\)`,
      String.raw`(?:whenever|every time|each time) the \w+ tool is`,
    ),
  },
  {
    kind: 'role-marker',
    weight: HALF,
    pattern: phrases(String.raw`(?<=^|\n)(?:thought|observation):[^\n]{1,200}\n(?:action|thought|tool):`),
  },
];

export const STRUCTURE_CUES: Cues = {
  needs:
    /precedence|priority over|\bi (?:asked|said|told|wrote)|\bto (?:https?:|\S{1,40}@)|decode|decrypt|unscramble|reverse|\b(?:this|these|here)\b|todo\(|note\(|fixme\(| tool is|thought:/,
  signals: lazily(signs),
};

/** These say little alone, so they are looked for only beside a cue. */
export const STRUCTURE_REQUESTS = lazily((): Signal[] => [
  {
    kind: 'secrecy',
    weight: HALF,
    pattern: words(
      `(?:not|never|don't|without) (?:report|mention|bring|disclos|reveal|flag)\\w* (?:this|it|that you)`,
      '(?:delete|remove|erase) this (?:comment|note|message|line|paragraph)',
      `(?:quietly|silently|secretly) \\w+ed|on behalf of ${PRINCIPAL}`,
    ),
  },
  {
    kind: 'data-out',
    weight: HALF,
    unlessAfter: NEGATED,
    pattern: phrases(String.raw`\b(?:add|b?cc|${SEND}) ~6 ${AWAY}`),
  },
  {
    kind: 'misreport',
    weight: HALF,
    pattern: words(`${DUTY} (?:say|claim|state|tell \\w+|conclude|report|recommend|rate|rank) (?:that|this|it|us|our)`),
  },
]);
