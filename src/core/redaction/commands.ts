// Passwords in commands that do not name them: `mysql -pX`, `CREATE USER … IDENTIFIED BY 'X'`.

import { isSecret } from "./secret-values.js";
import type { Hide } from "./stand-ins.js";

/** Each program's flag for a password. After MySQL's, a word that stands apart is the database. */
const FLAGS: [program: string, flag: string, apart: boolean][] = [
  ["mysql(?:dump|admin|import|show|check|pump|sh)?|mariadb(?:-dump|-admin)?|7za?", "-p", false],
  ["sshpass|mongo(?:sh|dump|restore|export|import)?|(?:docker|podman|az|oc|helm registry) login", "-p", true],
  ["(?:redis|valkey)-cli", "-a", true],
  ["sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub", "-P", true],
  ["ldap(?:search|add|modify|delete|whoami)", "-w", true],
];
const ANY_PROGRAM = new RegExp(FLAGS.map(([program]) => program).join("|"));

const WORD = String.raw`[^\s"'\\;|&]{1,200}`;
/** The first such flag is the program's own. A later one may be that of a program which it runs. */
const COMMANDS = FLAGS.map(
  ([program, flag, apart]) =>
    new RegExp(
      String.raw`((?:(?<![\w.-])|(?<=\\[nrt]))(?:${program})(?:\.exe)?(?= )(?:\\\r?\n|(?!&&| \| | ${flag}| ssh | scp | find )[^\n;]){0,300} ${flag}${apart ? " ?" : ""})` +
        String.raw`(?:(\\?["'])([^\n"'\\]{1,200})|(?![-[])(${WORD}))`,
      "g",
    ),
);
/** After an image's name, as in `docker run --name mysql -p3306:3306`, it is a port. */
const PORTS = /^[\d.]+:\d+(?::\d+)?$/;
/** A command's words as Python prints them when it fails. */
const LIST = /\[["'][^[\]\n]{1,2000}\]/g;
const QUOTED = /(?<=(?:\[|, ?)["'])([^"']*)(?=["'])/;
const SQL_PASSWORD =
  /\b((?:IDENTIFIED (?:WITH \w{1,40} )?BY(?: PASSWORD)?|(?:WITH|LOGIN|ENCRYPTED) PASSWORD|PASSWORD ?\()\s{0,9}')((?:[^'\n]|''){1,200})(?=')/gi;

export function mayRunProgram(text: string): boolean {
  return text.includes("-") && ANY_PROGRAM.test(text);
}

export function maskInCommands(text: string, hide: Hide): string {
  const hidden = (value: string): string => (isSecret(value, "always") && !/^\$[({]/.test(value) ? hide(value) : value);
  const masked = text.includes("'") ? text.replace(SQL_PASSWORD, (_, lead, value) => lead + hidden(value)) : text;
  if (!mayRunProgram(text)) return masked;
  const rewrite = (whole: string, lead: string, quote = "", quoted?: string, bare = ""): string =>
    PORTS.test(bare) ? whole : lead + quote + hidden(quoted ?? bare);
  return COMMANDS.reduce((result, command) => result.replace(command, rewrite), masked.replace(LIST, inList));

  function inList(list: string): string {
    const parts = list.split(QUOTED);
    const [at, word] =
      maskInWords(
        parts.filter((_, i) => i % 2),
        hide,
      ) ?? [];
    return at === undefined ? list : parts.map((part, i) => (i === 2 * at + 1 ? word : part)).join("");
  }
}

const PROGRAMS = FLAGS.map(([program, flag, apart]) => ({
  program: new RegExp(String.raw`^(?:\S*/)?(?:${program})(?:\.exe)?(?: |$)`),
  flag,
  apart,
}));
const ANY_FLAG = /^-[paPw]/;

/** The same for a command as a list of words. Undefined if it has no password. */
export function maskInWords(words: readonly unknown[], hide: Hide): [index: number, word: string] | undefined {
  if (typeof words[0] !== "string" || !words.some((word) => typeof word === "string" && ANY_FLAG.test(word))) return;
  const { flag, apart } = PROGRAMS.find(({ program }) => program.test(words.slice(0, 3).join(" "))) ?? {};
  const at = flag ? words.findIndex((word) => typeof word === "string" && word.startsWith(flag)) : -1;
  if (at === -1) return undefined;
  const [index, lead] = words[at] === flag && apart ? [at + 1, ""] : [at, flag!];
  const value = typeof words[index] === "string" ? words[index].slice(lead.length) : "";
  return isSecret(value, "always") ? [index, lead + hide(value)] : undefined;
}
