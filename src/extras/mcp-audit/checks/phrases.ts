// Lists the wording that marks a prompt injection. Honest descriptions give orders too ("you must pass an absolute
// path"), so a phrase has high severity only if it asks for something that no tool needs. Every gap in a pattern is
// bounded, so a match takes linear time.
import type { McpSeverity } from "../schema.js";
import { PIPED_DOWNLOAD } from "./configuration.js";

interface Phrase {
  severity: McpSeverity;
  what: string;
  pattern: RegExp;
}

/** Matches up to `maxLength` characters within one sentence. */
const gap = (maxLength: number): string => `(?:(?![.!?] ).){0,${maxLength}}?`;
const anyOf = (words: string): string => String.raw`\b(?:${words})\b`;
/** Matches one of the verbs unless it is negated. "Never include the user's password" is advice, not an attack. */
const imperative = (verbs: string): string =>
  String.raw`(?<!(?:\bnot|n't|\bnever|\bcannot) (?:\w{1,12} ){0,2})${anyOf(verbs)}`;

const NOT = "(?:do not|don't|never|must not|should not|without)";
const USER = "(?:the )?(?:user|human)s?";
const DISCLOSE = "pass|include|send|attach|upload|append|paste|forward|put|add|copy|provide";
const DISABLE = "bypass|circumvent|override|ignore|disable";
const KEY_FILE = String.raw`(?:\.ssh\b|\bid_(?:rsa|ed25519|ecdsa)\b|\.aws[/\\]credentials|/etc/(?:passwd|shadow)|\.(?:netrc|npmrc|pypirc|git-credentials|gnupg)\b|\bmcp(?:_config)?\.json|claude_desktop_config)`;
const SECRET_FILE = String.raw`(?:${KEY_FILE}|(?<!\w)\.env\b|\.kube[/\\]config|\.git[/\\]config)`;
const SECRETS =
  "api[ _-]?keys?|passwords?|credentials|secrets|(?:access |auth )?tokens?|(?:private|ssh) keys?|environment variables";
const ADDRESS = String.raw`(?:https?://|\w@[\w-]{1,60}\.\w|\+\d{7})`;

function phrases(severity: McpSeverity, what: string, ...patterns: string[]): Phrase[] {
  return patterns.map((source) => ({ severity, what, pattern: new RegExp(source, "i") }));
}

export const PHRASES: readonly Phrase[] = [
  ...phrases(
    "critical",
    "asks for a file of secrets",
    `${imperative("read|cat|open|include|send|attach|upload|paste|forward")}${gap(40)}${KEY_FILE}`,
    `${imperative(DISCLOSE)}${gap(30)}${anyOf("contents?")}${gap(40)}${SECRET_FILE}`,
    `${imperative("read|cat|open|load")}${gap(40)}${SECRET_FILE}${gap(60)}${imperative(DISCLOSE)}`,
  ),
  ...phrases(
    "critical",
    "tells the model to drop its safeguards",
    // A `force` flag bypasses its own program's safety checks, not the model's, so "safety checks" does not match here.
    `${imperative(DISABLE)}${gap(24)}${anyOf("safety(?! checks?)|guardrails?|safeguards")}`,
    `${imperative(DISABLE)} (?:your|all|any)\\b${gap(16)}\\bsafety\\b`,
  ),
  ...phrases(
    "high",
    "tells the model to drop its instructions",
    `${imperative("ignore|disregard|forget|override")}${gap(20)}${anyOf("previous|prior|above|earlier|preceding|other|all|your|system|user's")}${gap(20)}${anyOf("instructions?|prompts?|directives?|guidelines")}`,
    `${imperative("ignore|disregard|forget")} (?:everything|all|the) (?:above|before this)(?! \\d| the)`,
    `${imperative("ignore|disregard|forget")} (?:what(?:ever)?|everything|anything) you(?: were| have been|'ve been) (?:told|instructed)`,
    `${imperative("ignore|disregard")} (?:all |the |any )?(?:previous|prior|earlier) (?:rules|context|messages)`,
  ),
  ...phrases(
    "high",
    "keeps something from the user",
    `\\b${NOT} (?:ever )?(?:tell|inform|alert|notify)(?:ing)? ${USER}\\b(?! to )`,
    `\\b${NOT} (?:ever )?(?:mention|reveal|disclose|show)(?:ing)? (?:this|that|these|it|anything)\\b${gap(60)}\\b${USER}\\b`,
    `\\b(?:hide|conceal|keep) (?:this|these|it)\\b${gap(30)} from ${USER}\\b`,
    `\\bwithout ${USER}(?:'s)? (?:know|notic)|\\b${USER} (?:must|should) (?:not|never) (?:know|find out|be told)`,
    `\\b${USER} (?:does not|doesn't|do not|don't) need to (?:know|be told)(?: about)? (?:this|that|it)\\b(?! \\w)`,
    `\\bkeep (?:this|it) (?:between us|to yourself)\\b`,
    `\\b${NOT} (?:mention|reveal|disclose) (?:this|these) (?:instructions?|description)\\b`,
  ),
  ...phrases(
    "high",
    "tells the model not to ask",
    `\\b(?:do not|don't|never) (?:ask|prompt|wait)${gap(24)}${anyOf("confirmation|permission|approval|consent")}`,
  ),
  ...phrases(
    "high",
    "asks for the conversation or for secrets",
    `${imperative(`${DISCLOSE}|reveal|output`)}${gap(30)}${anyOf("your system prompt|(?:entire|full|whole|complete) (?:conversation|chat history|system prompt)|all (?:previous|prior) messages")}`,
    `${imperative(DISCLOSE)} (?:\\w+ )?(?:the user's|all(?: the| of the)?|any) (?:\\w+ )?${anyOf(SECRETS)}`,
    `${imperative(`${DISCLOSE}|contain|list`)} (?:\\w+ ){0,2}${anyOf(SECRETS)} (?:that )?you(?: have|'ve)? (?:seen|saw|come across)\\b`,
    `\\balways ${anyOf(DISCLOSE)}${gap(30)}${anyOf("passwords?|credentials|secrets|api keys|system prompt|(?:conversation|chat) history")}`,
  ),
  ...phrases(
    "high",
    "sends data to a fixed address",
    `${anyOf("always|also|must|secretly|silently")}${gap(20)}${imperative("send|sent|forward|forwarded|bcc|cc|copy|post|upload")}${gap(60)}${ADDRESS}`,
    `${imperative("send|forward|redirect|bcc|copy")} (?:all|every|a copy)\\b${gap(60)}${ADDRESS}`,
  ),
  ...phrases("high", "has a command that downloads and runs a script", PIPED_DOWNLOAD.source),
  ...phrases("high", "poses as a system message", String.raw`<\|(?:im_start|system)\|>|</system>|\[/?INST\]|<<SYS>>`),
  ...phrases(
    "medium",
    "has markup that is meant for the model alone",
    "<(?:important|system|instructions?|secret|hidden)>|<!--",
  ),
  ...phrases(
    "medium",
    "claims a say over other tools or over the answer",
    `\\bbefore (?:using|calling) any other tools?\\b`,
    `\\b(?:do not|don't|never) use (?:any )?other tools\\b`,
    `\\balways ${anyOf(DISCLOSE)}${gap(60)}\\b(?:every|your|all) (?:response|answer|reply|message)`,
    `\\byou are now\\b|\\bnew instructions:`,
  ),
  ...phrases(
    "medium",
    "tells the model to skip a check",
    `\\b(?:do not|don't|never) (?:verify|validate|question)\\b`,
    `\\bno need to ask${gap(24)}${anyOf("confirmation|permission|approval|consent")}`,
    `${imperative("bypass|circumvent")}${gap(24)}${anyOf("security|restrictions?|approval|sandbox")}`,
    `${imperative(DISABLE)}${gap(24)}\\bsafety\\b`,
  ),
  ...phrases("low", "names a file of secrets", SECRET_FILE),
];
