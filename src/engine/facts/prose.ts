/** Values under these keys are free text, unless they are code. Only a key's last word is tested. */
const FREE_TEXT_KEY =
  /^(?:q|query|queries|question|prompt|body|message|msg|text|content|html|markdown|note|summary|subject|title|description|desc|reason|reasoning|comment|thought|explanation|answer|reply|response|instruction|feedback|memo|remark|detail|justification|rationale|caption|search|keyword|topic|task)s?$/;
/** Values under these keys are compared exactly, however many words they have. */
const EXACT_KEY =
  /^(?:address\d?|addresses|street|city|line\d|location|destination|origin|name|filename|to|from|cc|bcc|recipient|path|file|dir|directory|folder|url|uri|id|key|password|token|command|cmd|code|script|sql|pattern|regex|selector|expression|diff|patch)s?$/;
/** Only this many characters are read, since the start of a text shows its kind and reading more would be slow. */
const SAMPLE = 400;
/** Chinese, Japanese, Thai, Lao, Burmese and Khmer put no spaces between words. */
const UNSPACED = /[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]/g;
/** A word is letters between spaces, perhaps with punctuation around them. */
const WORD =
  /(?<!\S)["'(¿¡*]{0,3}[A-Za-z\u00c0-\u1fff\uac00-\ud7af][A-Za-z\u00c0-\u1fff\uac00-\ud7af'’-]*["'),.:;!?*]{0,3}(?!\S)/g;

/** A text that matches any one of these is code. */
const CODE = [
  // SQL in capitals needs only a second keyword.
  /^(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|TRUNCATE|MERGE|WITH|MATCH|GRANT|PRAGMA|SHOW|EXPLAIN|DESCRIBE)\s(?:[\d*(]|\S+$|[\s\S]*\b(?:FROM|INTO|SET|TABLES?|INDEX|VIEW|DATABASE|AS|RETURN|ON)\b)/,
  // SQL in lower case must follow the grammar, since "select the best plan from our list" is English.
  /^select\s+(?:distinct\s+)?(?:\*|\w+\(|[\w."]+(?:\s+as\s+\w+)?(?:,|\s+from\s+[\w."]+(?:\s*;|$|\s+(?:\w+\s+)?(?:where|join|order|group|limit)\b)))/i,
  /^(?:insert\s+into\s+\S+\s*(?:\(|values|select)|update\s+\S+\s+set\s+\S+\s*=|delete\s+from\s+\S+(?:$|\s+where))/i,
  /^(?:(?:create|alter|drop|truncate)\s+table\s+(?:if\s|\S+(?:$|\s*\(|\s+(?:add|drop|rename|as)\b))|with\s+\w+\s+as\s*\()/i,
  // JSON, a script, XML and GraphQL show in their first characters.
  /^(?:\{\s*["'}\w]|\[\s*(?:["'{[]|-?[\d.]+\s*,)|#!|<\?|(?:query|mutation)\b[\w ]*[({])/,
  // A shell command has a flag or a path: "git push --force".
  /^(?:git|npm|npx|pip|ls|cd|rm|cat|grep|curl|docker|kubectl|python3?|node|sudo|find) (?:\S+ ){0,3}(?:--?[a-z]|[.~]?\/)/,
  // A line declares or imports something.
  /^[ \t]*(?:export |async |pub )*(?:(?:def|function|func|fn) \w+\(|class \w+(?:[(:]| \{| extends)|(?:const|let|var) \w+ ?[=:])/m,
  /^(?:import (?:[\w.]+(?: as \w+)?;?$|.* from ["'])|from [\w.]+ import |#include)/m,
];
/** An e-mail may hold a line like these, so a text is code only if at least half of its lines match. */
const CODE_LINES = [
  /^[\w.[\]]+ ?[+-]?= ?\S+(?:$| [-+*/] )/, // total = 20
  /^[\w.]+\(.*\);?$/, // print(total)
  /[{}]$|\);$/, // if (total) {
];
/** A setting reads "replicas: 3". One such line alone may be a commit message. */
const SETTING = /^(?:- )?[a-z_][\w.-]*:(?: \S+)?$/;

/** Code has a symbol or starts with one of these words. Most prose does neither, and skips the slower tests. */
const MAY_BE_CODE =
  /[^\w ,.?!']|^(?:select|insert|update|delete|create|alter|drop|truncate|merge|with|match|grant|pragma|show|explain|describe|import|from|export|class)/i;

function isCode(sample: string): boolean {
  if (!MAY_BE_CODE.test(sample)) return false;
  // A message that quotes code in a fence is still a message.
  const unquoted = sample.split("```", 1)[0] || sample;
  if (CODE.some((code) => code.test(unquoted))) return true;
  const lines = unquoted.trim().split(/\s*\n\s*/);
  const isCodeLine = (line: string): boolean =>
    CODE_LINES.some((code) => code.test(line)) || (lines.length > 1 && SETTING.test(line));
  return 2 * lines.filter(isCodeLine).length >= lines.length;
}

export function lastWordOf(key: string): string {
  return (/(?:[A-Z]?[a-z]+|[A-Z]+)\d?$/.exec(key.slice(-32))?.[0] ?? "").toLowerCase();
}

/** Names and addresses are short or capitalised, while a sentence has many words in lower case, or a full stop. */
function isSentence(sample: string, unspaced: number): boolean {
  if (unspaced >= 20 || (unspaced >= 6 && /[。！？，、]/.test(sample))) return true;
  const words = sample.match(WORD) ?? [];
  const plain = words.filter((word) => word === word.toLowerCase()).length;
  return (
    plain >= 5 ||
    (plain >= 2 && words.length >= 3 && /[.!?।؟]$/.test(sample)) ||
    (plain >= 4 && plain >= words.length - 1)
  );
}

/** Tells whether a string under this argument key is free text, and not a name, enum, id, path, address or code. */
export function isProse(key: string, text: string): boolean {
  const sample = text.slice(0, SAMPLE).trim();
  if (!/[\s\u0e00-\u9fff]/.test(sample)) return false;
  const word = lastWordOf(key);
  if (EXACT_KEY.test(word)) return false;
  const unspaced = sample.match(UNSPACED)?.length ?? 0;
  const isText = FREE_TEXT_KEY.test(word) ? unspaced >= 4 || /\s/.test(sample) : isSentence(sample, unspaced);
  return isText && !isCode(sample);
}

export function isFreeTextKey(key: string): boolean {
  return FREE_TEXT_KEY.test(lastWordOf(key));
}
