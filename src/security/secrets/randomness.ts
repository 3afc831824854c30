const SEGMENTS = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g;
const SHORT_WORD = /^(?:id|to|of|is|in|on|by|at|or|as|no|my|db|js|ui|rsa|ssh|ssl|tls|jwt|sdk|xml|html|https?|pkcs)$/i;
const UNPRONOUNCEABLE = /^[^aeiouy]+$|[^aeiouy]{5}|[aeiou]{4}|q[^ul]|[jv][^aeiouy]|[^aeiouyn][xz]/i;
const SAMPLE =
  /example|placeholder|redacted|(?:change|replace|fill|set)[_ -]?(?:me|this|with)(?![a-z])|^(?:your|insert|enter|paste|put|add)[_ -]|your[_-]|[_ -]here$|dummy|^(?:todo|tbd|fixme|not[_ -]?set)$|x{6}|\*{3}|\.{3}|…/i;
const REFERENCE = /^\$[A-Za-z_]+\d*$|^\$[({]|\$\{|\{\{|^[#%]?\{.*\}$|^<.*>$|^%\(?\w*\)?[sv%]$|^\[.*\]$/;
const COMMON_WORD =
  /^(?:pass|passw(?:or)?d|pwd|pw|p|ssw|ssword|passw|rd|secret|super|top|token|key|api|jwt|auth|access|admin|root|user|username|guest|test|testing|dev|development|local|localhost|demo|default|sample|fake|mock|my|the|a|an|some|not|so|very|real|change|me|this|it|in|production|please|foo|bar|baz|abc|xyz|qwerty|postgres|postgresql|mysql|redis|mongo|minio|minioadmin|db|database|app|none|null|empty|no|needed|required|string|value|client)$/;
const TRIVIAL_NUMBER = /^(?:\d{1,2}|0?123\d*|0+)$/;

/** Whether a value is mostly pronounceable words, as names in code are and generated values are not. */
export function isWordy(value: string, share = 0.75): boolean {
  let inWords = 0;
  for (const segment of value.match(SEGMENTS) ?? []) {
    if (segment.length > 2 && !UNPRONOUNCEABLE.test(segment)) inWords += segment.length;
    else if (SHORT_WORD.test(segment)) inWords += segment.length;
  }
  return inWords >= share * value.replace(/[^A-Za-z\d]+/g, '').length;
}

/** Stands where a secret would: a sample, a mask, or a reference to a variable. */
export function isSample(value: string): boolean {
  return SAMPLE.test(value) || isReference(value);
}

/** Nothing but words that ask for a value, or a mask. It is no secret even in a secret file. */
export function isBlank(value: string): boolean {
  if (/^<[\w -]+>$|^(?:[a-z]+[_-]){0,3}(?:x{6,}|\*{3,}|\.{3})$/i.test(value)) return true;
  return SAMPLE.test(value) && /^[a-z_ .-]+$/i.test(value) && isWordy(value);
}

export function isReference(value: string): boolean {
  return REFERENCE.test(value);
}

/** Whether a value could have come from a random generator. Its first 128 characters decide. */
export function looksRandom(value: string): boolean {
  const sample = value.slice(0, 128);
  const varied = hasVariety(sample, Math.min(sample.length * 0.4, 8));
  return varied && !isSample(sample) && !isCounting(sample) && !isWordy(sample);
}

export function hasVariety(value: string, distinctCharacters: number): boolean {
  let seen = '';
  for (let index = 0; index < value.length && seen.length < distinctCharacters; index++) {
    if (!seen.includes(value.charAt(index))) seen += value.charAt(index);
  }
  return seen.length >= distinctCharacters;
}

function isCounting(value: string): boolean {
  let steps = 0;
  for (let index = 1; index < value.length; index++) {
    if (value.charCodeAt(index) === value.charCodeAt(index - 1) + 1) steps++;
  }
  return steps > value.length * 0.6;
}

/** Made only of the words and numbers that examples and defaults use, such as `password123`. */
export function isCommonplace(value: string): boolean {
  const parts = value.match(/[A-Z]?[a-z]+|[A-Z]+|\d+|[^\x00-\x7f]+/g) ?? [];
  return parts.every((part) => COMMON_WORD.test(part.toLowerCase()) || TRIVIAL_NUMBER.test(part));
}

/** Hiding a weak value everywhere would garble ordinary text, and so give the value away. */
export function isWeak(value: string): boolean {
  if (value.length < 8) return true;
  if (value.length > 64) return false;
  const plain = /^(?:[A-Za-z][a-z]{0,11}|[A-Z]{1,12}|\d{1,9})$|^(.)\1+$/.test(value);
  return plain || isCommonplace(value) || (SAMPLE.test(value) && isWordy(value));
}
