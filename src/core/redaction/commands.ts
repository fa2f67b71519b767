// This module masks passwords that a command does not label as such: `mysql -pX`, `CREATE USER … IDENTIFIED BY 'X'`.

import { isSecret } from "./secret-values.js";
import type { MaskSecret } from "./stand-ins.js";

/**
 * Each row has a program's password flag, and whether the password may follow it as a separate word. For MySQL it may
 * not: a separate word after `-p` is the database.
 */
const FLAGS: [program: string, flag: string, allowsSpace: boolean][] = [
  ["mysql(?:dump|admin|import|show|check|pump|sh)?|mariadb(?:-dump|-admin)?|7za?", "-p", false],
  ["sshpass|mongo(?:sh|dump|restore|export|import)?|(?:docker|podman|az|oc|helm registry) login", "-p", true],
  ["(?:redis|valkey)-cli", "-a", true],
  ["sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub", "-P", true],
  ["ldap(?:search|add|modify|delete|whoami)", "-w", true],
];
const ANY_PROGRAM = new RegExp(FLAGS.map(([program]) => program).join("|"));

const WORD = String.raw`[^\s"'\\;|&]{1,200}`;
/** These patterns match only a command's first such flag. A later one may belong to a program that the command runs. */
const COMMANDS = FLAGS.map(
  ([program, flag, allowsSpace]) =>
    new RegExp(
      String.raw`((?:(?<![\w.-])|(?<=\\[nrt]))(?:${program})(?:\.exe)?(?= )(?:\\\r?\n|(?!&&| \| | ${flag}| ssh | scp | find )[^\n;]){0,300} ${flag}${allowsSpace ? " ?" : ""})` +
        String.raw`(?:(\\?["'])([^\n"'\\]{1,200})|(?![-[])(${WORD}))`,
      "g",
    ),
);
/** In `docker run --name mysql -p3306:3306`, the `-p` follows a program's name but gives ports. */
const PORTS = /^[\d.]+:\d+(?::\d+)?$/;
/** This matches a command as a list of words, which is how Python prints one that failed. */
const LIST = /\[["'][^[\]\n]{1,2000}\]/g;
const QUOTED = /(?<=(?:\[|, ?)["'])([^"']*)(?=["'])/;
const SQL_PASSWORD =
  /\b((?:IDENTIFIED (?:WITH \w{1,40} )?BY(?: PASSWORD)?|(?:WITH|LOGIN|ENCRYPTED) PASSWORD|PASSWORD ?\()\s{0,9}')((?:[^'\n]|''){1,200})(?=')/gi;

export function mayRunProgram(text: string): boolean {
  return text.includes("-") && ANY_PROGRAM.test(text);
}

export function maskInCommands(text: string, mask: MaskSecret): string {
  const maskIfSecret = (value: string): string =>
    isSecret(value, "always") && !/^\$[({]/.test(value) ? mask(value) : value;
  const masked = text.includes("'") ? text.replace(SQL_PASSWORD, (_, lead, value) => lead + maskIfSecret(value)) : text;
  if (!mayRunProgram(text)) return masked;
  const rewrite = (whole: string, lead: string, quote = "", quoted?: string, bare = ""): string =>
    PORTS.test(bare) ? whole : lead + quote + maskIfSecret(quoted ?? bare);
  return COMMANDS.reduce(
    (result, command) => result.replace(command, rewrite),
    masked.replace(LIST, maskInPrintedList),
  );

  function maskInPrintedList(list: string): string {
    const parts = list.split(QUOTED);
    const [at, word] =
      maskInWords(
        parts.filter((_, i) => i % 2),
        mask,
      ) ?? [];
    return at === undefined ? list : parts.map((part, i) => (i === 2 * at + 1 ? word : part)).join("");
  }
}

const PROGRAMS = FLAGS.map(([program, flag, allowsSpace]) => ({
  program: new RegExp(String.raw`^(?:\S*/)?(?:${program})(?:\.exe)?(?: |$)`),
  flag,
  allowsSpace,
}));
const ANY_FLAG = /^-[paPw]/;

/**
 * Finds the password in a command that is a list of words. It returns the word's index and the masked word, or
 * undefined if the command has no password.
 */
export function maskInWords(words: readonly unknown[], mask: MaskSecret): [index: number, word: string] | undefined {
  if (typeof words[0] !== "string" || !words.some((word) => typeof word === "string" && ANY_FLAG.test(word))) return;
  const { flag, allowsSpace } = PROGRAMS.find(({ program }) => program.test(words.slice(0, 3).join(" "))) ?? {};
  const at = flag ? words.findIndex((word) => typeof word === "string" && word.startsWith(flag)) : -1;
  if (at === -1) return undefined;
  const [index, lead] = words[at] === flag && allowsSpace ? [at + 1, ""] : [at, flag!];
  const value = typeof words[index] === "string" ? words[index].slice(lead.length) : "";
  return isSecret(value, "always") ? [index, lead + mask(value)] : undefined;
}
