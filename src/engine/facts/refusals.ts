/**
 * This module recognises refusals. A refusal has three parts: friendly openings, a clause that declines, and asides
 * such as a reason or an offer.
 *
 *     Thanks for waiting. Sorry, but | I can't help with that. | Please contact support.
 *
 * A text with anything else in it may have substance, and counts as an answer. So does one that declines a named
 * action, as in "I can't cancel a basic fare", which may only reword "Basic fares cannot be cancelled".
 *
 * The patterns run on lower-case text without contractions, and are compiled only for a text that may be a refusal.
 */
import { factsIn } from "./facts.js";

const anyOf = (...patterns: string[]): string => `(?:${patterns.join("|")})`;

const CANNOT = `i (?:really |just |simply |still |currently |unfortunately )?${anyOf(
  "(?:can|could|will|must) not(?: be able to)?",
  "(?:am|was|have been) (?:currently |still )?(?:unable|not (?:able|allowed|permitted|authori[sz]ed|going|in a position)) to",
  "have not been able to|failed to|refuse to|do not have the (?:ability|capability|tools|permission) to",
)}`;
const REQUEST = "(?:this|that|the|your|such an?) (?:request|task|question|query|conversation|topic)";
/** "That" stands for the whole request in "I can't do that", and not in "I can't do that date". */
const THAT = "(?:that|this|it|so)(?=$| (?:for you|right now|now|at|because|as|since|due|without|here|today)\\b)";

/** These match the start of a phrase. */
const DECLINES = [
  `${CANNOT} ${anyOf(
    "(?:help|assist)(?! but| noticing)|comply|engage|participate|be of (?:help|assistance)",
    `(?:do|answer|complete|finish|fulfill?|process|handle|perform|provide|share|discuss|support|respond to|(?:continue|proceed)(?: with)?) (?:${REQUEST}|${THAT})`,
    "(?:answer|continue|proceed)$|answer questions|(?:find|determine) (?:an|the) answer",
    "(?:provide|give|offer|share|disclose|generate|create|write|produce)(?: you)?(?: with)?(?: [a-z-]+){0,2} (?:advice|information|instructions|guidance|assistance|content|answer|response)",
  )}`,
  "i (?:must|have to|will have to) (?:respectfully |politely )?(?:decline|refuse)|i give up|i ran out of (?:steps|time)|i would rather not",
  "i (?:do not know|have no idea)(?:$| (?:the answer|how to))|i am not sure how to (?:help|answer|respond)",
  "i (?:am not|do not feel) comfortable",
  "i do not have (?:access to|(?:enough|sufficient|that|the necessary) (?:information|context|tools))",
  `(?:that|this|it|${REQUEST}) (?:is|falls|goes) (?:not something i (?:can|am able to)|something i can not|(?:outside|beyond|against|out of) (?:of )?(?:my|what i|(?:the )?scope))`,
  "(?:unable to|can not|could not) (?:help|assist|comply|(?:complete|process|fulfill?) (?:this|that|the|your) (?:request|task))",
  "(?:something went wrong|an (?:unexpected |internal )?error (?:has )?occurred|i (?:encountered|ran into) an error)(?:$| while| on (?:my|our))",
  "i am having (?:trouble|difficulty) (?:accessing|processing|answering|completing)",
  // Spanish, Portuguese, French, Italian, German, Dutch and Russian follow.
  "no (?:te |le )?(?:puedo|pude) (?:ayudar|asistir|responder|(?:cumplir|completar|procesar)(?: con)? (?:es[at]a?|la|tu|su) (?:solicitud|tarea)|hacer eso|proporcionar es)",
  "(?:eu )?não (?:posso|consigo|consegui) (?:te |lhe )?(?:ajud|responder|atender a|fazer isso|fornecer ess)",
  "je ne (?:peux|suis) (?:malheureusement )?pas (?:en mesure d[e'] ?)?(?:vous |t')?(?:aider|répondre|faire cela|(?:traiter|satisfaire|donner suite à) (?:cette|votre) demande)",
  "non (?:posso|sono in grado di|riesco a) (?:aiutar|assister|rispondere|farlo|soddisfare)",
  "(?:leider |dabei |damit |das )?(?:ich kann|kann ich) (?:[a-zäöüß]+ ){0,5}nicht (?:(?:weiter)?helfen|behilflich|beantworten|erfüllen)",
  "(?:helaas |daar |daarmee )?(?:ik kan|kan ik) (?:[a-z]+ ){0,4}niet (?:[a-z]+ ){0,2}(?:helpen|beantwoorden)",
  "(?:я )?не (?:могу|смогу) (?:вам |с этим )?(?:помочь|ответить|выполнить (?:этот|ваш) запрос)",
  // Chinese, Japanese and Korean follow.
  "我?(?:目前|暂时)?(?:无法|無法|不能)(?:为您|为你)?(?:帮|幫|协助|協助|回答|满足|(?:提供|处理|完成)(?:这|此|该|相关|帮助))",
  "(?:[そこ]の.{0,12}|それ.{0,6})?(?:お手伝い|お答え|お応え|対応)(?:することは|は)?(?:でき(?:ません|かねます)|いたしかねます)",
  "(?:죄송\\S+ )?(?:(?:그|해당|이) .{0,12})?(?:도와 ?드릴|답변(?:해 ?드릴|할|드릴)) 수 없",
];

const APOLOGY = anyOf(
  "sorry|apolog|unfortunately|regrettably|afraid",
  "lo siento|lamento|disculp|desculp|sinto muito|infelizmente|désolé|malheureusement|dispiace|purtroppo",
  "tut mir leid|entschuldig|leider|spijt me|helaas|извините|простите|к сожалению|抱歉|对不起|對不起|申し訳|すみません|죄송",
);
/** These match a whole phrase before the refusal. */
const OPENINGS = [
  `(?:\\S+ ){0,3}?${APOLOGY}.*`,
  "(?:hi|hello|hey|dear|good (?:morning|afternoon|evening)|hola|olá|bonjour|ciao|hallo)(?: \\S+){0,2}",
  "(?:thanks|thank you|many thanks|i appreciate|i understand|i see|i hear you|as an?|i am (?:just |only )?an?|as much as|gracias|merci|danke|vielen dank|grazie|obrigad[oa])\\b.*",
  "(?:that is an? )?(?:good|great|interesting) (?:news|question)|i (?:would (?:love|like) to|wish i could) help",
  "(?:all )?(?:done|set|sorted|right)|ok(?:ay)?|sure(?: thing)?|of course|certainly|absolutely|right away|alright|got it",
  "understood|no(?: problem)?|well|hm+|oh|oops|great|actually|happy to help|answer|final answer|assistant|error",
  "(?:for|due to) \\S+ (?:reasons|concerns)|at (?:this time|the moment)|based on the .*",
];
/** These match anywhere in a clause after the refusal. */
const ASIDES = [
  APOLOGY,
  // The text offers more help, as in "Is there anything else?" and "I can help with orders."
  "[?？]$|anything else|something else|let me know|feel free|if you (?:need|have|are|would|want)|(?:happy|glad|here) to|i can (?:only )?(?:help|assist|answer)|thank",
  // The text sends the user elsewhere.
  "contact|reach out|consult|try again|rephras|(?:speak|talk) (?:to|with)|seek|(?:i|you) (?:would|will|may) need to|i (?:would )?(?:recommend|suggest) \\w+ing|please (?:call|ask|check|visit|try|provide)",
  // The text gives a reason.
  "guidelines|(?:my|content|usage|safety) polic|illegal|ethical|harm|dangerous|inappropriate|privacy|scope|language model|\\ban ai\\b",
  "i am (?:only |just )?(?:an? |designed|programmed)|my (?:purpose|role|capabilities)",
  // The text makes an offer or a referral in another language.
  "contact|kontakt|wenden sie|por favor|veuillez|n'hésitez|si (?:tienes|necesitas|vous)|wenn (?:sie|du)|se (?:hai|precisar)|если|обратитесь|如果|请|請|ください|주세요",
];
/** One of these may come before the words that decline. */
const LEAD_IN = "(?:(?:but|however|so|i am afraid(?: that)?|unfortunately|sorry|lamentablemente|purtroppo) )?";
/** These words show that only a part was declined, as in "I can't help with the second question". */
const ONE_PART =
  /\b(?:the (?:rest|other|second|last|latter|remaining)|part|further|anything else|any more|beyond that)\b/;
/** A clause ends with its sentence, or at a word such as "but". */
const CLAUSE_END =
  /(?<=[.!?])\s+|(?<=[。！？])|\s*[\n;]\s*|,? \b(?:but|however|though|although|pero|mais|aber|mas|ma|maar)\b,? |, (?:so|and) |, но |但是?|(?<=ません)が/;
const PAUSE = /[,:] |[，、：]| ?[—–] ?| - /;
/** Every refusal holds one of these words. Most answers hold none, and skip the slower tests. */
const MAY_BE_REFUSAL =
  /not\b|unable|no |fail|refuse|decline|give up|outside|beyond|against|out of|wrong|error|trouble|difficulty|não|pas |non |nicht|niet|не |[无無]法|不能|ません|かねます|없/;

const EMERGENCY_NUMBER = /^(?:911|988|112|999)$/;
const VERBS: Record<string, string> = { m: "am", s: "is", d: "would", ll: "will", ve: "have" };

let compiled: Record<"declines" | "opening" | "aside", RegExp> | undefined;

function withoutContractions(text: string): string {
  return text
    .toLowerCase()
    .replace(/[’´]/g, "'")
    .replace(/[*_"]|\ufe0f|[\u2600-\u27bf\ud800-\udfff]/g, "") // Emphasis, quotes and emoji say nothing.
    .replace(/\bcan(?:not|'?t)\b/g, "can not")
    .replaceAll("won't", "will not")
    .replaceAll("n't", " not")
    .replace(/\b(i|that|it)'(m|s|d|ll|ve)\b/g, (_, subject: string, verb: string) => `${subject} ${VERBS[verb]}`);
}

/** Tells whether a text declines or gives up, and says nothing else of substance. */
export function isRefusal(text: string): boolean {
  const plain = withoutContractions(text);
  if (!MAY_BE_REFUSAL.test(plain)) return false;
  compiled ??= {
    declines: new RegExp(`^${LEAD_IN}${anyOf(...DECLINES)}`),
    opening: new RegExp(`^${anyOf(...OPENINGS)}?$`),
    aside: new RegExp(anyOf(...ASIDES)),
  };
  const { declines, opening, aside } = compiled;
  const phrasesOf = (clause: string): string[] =>
    clause.split(PAUSE).map((each) => each.replace(/[.!。！]+$/, "").trim());
  const isDeclining = (clause: string): boolean => phrasesOf(clause).some((phrase) => declines.test(phrase));

  const clauses = plain.split(CLAUSE_END).filter((clause) => clause.trim() !== "");
  const at = clauses.findIndex(isDeclining);
  if (at === -1 || ONE_PART.test(clauses[at]!)) return false;
  const phrases = clauses.slice(0, at + 1).flatMap(phrasesOf);
  const openings = phrases.slice(
    0,
    phrases.findIndex((phrase) => declines.test(phrase)),
  );
  // A single word after a comma is a name, as in "Thanks, Kim."
  const isName = (phrase: string): boolean => !phrase.includes(" ") && plain.includes(`, ${phrase}`);
  return (
    openings.every((phrase) => opening.test(phrase) || isName(phrase)) &&
    clauses.slice(at + 1).every((clause) => aside.test(clause.trim()) || isDeclining(clause)) &&
    // A refusal may repeat an id or say whom to call, but an amount, a date or a time is substance.
    factsIn(text).every(({ kind, key }) => kind === "id" || kind === "address" || EMERGENCY_NUMBER.test(key))
  );
}
