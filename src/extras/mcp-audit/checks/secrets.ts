// Finds secrets that are written out in a server's entry.

import { formatPath, type JsonPath, valueAt } from "../../../core/json.js";
import { isSecretHeader, type Secrecy, secrecyOfVariable } from "../../../core/redaction/secret-names.js";
import { maskShapes } from "../../../core/redaction/secret-shapes.js";
import { isSecret, isState, looksLikeKey } from "../../../core/redaction/secret-values.js";
import { MASK } from "../../../core/redaction/stand-ins.js";
import { withoutReferences } from "../config/variables.js";
import type { Finding, Server } from "../server.js";
import { textsIn } from "../text.js";
import { LOOPBACK } from "./configuration.js";

/** This replaces each reference to a variable, so that `https://me:${PASSWORD}@host` is not taken for a secret. */
const REFERENCE_MARK = MASK;
const PLACEHOLDER =
  /^(?:your|my|insert|replace|enter|example)[-_ ]|[-_ ]here$|^x+$|x{8}|^<.*>$|^(?:op|vault|keychain):\/\//i;
const PATH = /^(?:[~.]{0,2}\/|\w:\\).*[./\\]|\.(?:json|pem|key|txt|env)$/;
/** In Codex's config, the values of these keys are the names of variables. */
const NAMES_A_VARIABLE = /^(?:env_vars|env_http_headers|\w+_env_var)$/;
/**
 * This matches `NAME=value`, `Header: value` and `--flag value` anywhere in an argument, which may be a whole command
 * line.
 */
const NAMED =
  /(?<![\w-])(?=(?:([\w-]{1,80})(?:=|:(?!\/\/) ?)|(--[\w-]{1,80}) (?!-))["']?((?:(?:Bearer|Basic|Token) )?[^\s"'&;]+))/g;

export interface WrittenSecret {
  path: JsonPath;
  /**
   * These secrets were recognised by their name or position. One that is recognised only by its shape is not listed,
   * since `maskShapes` masks it anyway.
   */
  values: string[];
  isCertain: boolean;
}

export function secretsIn({ entry }: Server): WrittenSecret[] {
  return textsIn(entry).flatMap(({ text, path, isKey }) => {
    if (isKey || path[0] === "tools") return [];
    const own = withoutReferences(text, REFERENCE_MARK);
    const key = path.at(-1)!;
    const before = typeof key === "number" ? valueAt(entry, [...path.slice(0, -1), key - 1]) : undefined;
    const named = [...own.matchAll(NAMED)].map(([, name, flag, value]) => [(name ?? flag)!, value!] as const);
    if (typeof key === "string" && !NAMES_A_VARIABLE.test(String(path[0]))) named.push([key, own]);
    if (typeof before === "string" && /^--?(?!no-)[\w-]+$/.test(before) && !own.startsWith("-"))
      named.push([before, own]);
    const isHeader = /headers$/.test(String(path.at(-2)));
    const values = named
      .map(([name, value]) => [name, value.replace(/^(?:Bearer|Basic|Token) /i, "")] as const)
      .filter(([name, value]) => couldBeSecret(value) && isSecret(value, secrecyOf(name, isHeader)))
      .map(([, value]) => value);
    const password = /:\/\/[^\s/:@]*:([^\s/@]+)@/.exec(own)?.[1];
    const hasShape =
      maskShapes(own) !== own && !PLACEHOLDER.test(own.split(/[ =]/).at(-1)!) && !PLACEHOLDER.test(password ?? "");
    if (hasShape && password) values.push(password);
    // Hosted servers often hand out a URL whose path is the key.
    const urlPath = /^https?:\/\/[^/]+([^?#]*)/i.exec(own)?.[1] ?? "";
    if (/url$/i.test(String(key)))
      values.push(...urlPath.split("/").filter((part) => couldBeSecret(part) && looksLikeKey(part)));
    const isLocal = LOOPBACK.test(/@([^/:@]+)[^@]*$/.exec(own)?.[1] ?? "");
    const isCertain = (hasShape && !isLocal) || /^authorization$/i.test(String(key));
    return hasShape || values.length ? { path, values, isCertain } : [];
  });
}

function secrecyOf(name: string, isHeader: boolean): Secrecy {
  return isHeader && isSecretHeader(name) ? "if text" : secrecyOfVariable(name.replace(/^-+/, ""));
}

function couldBeSecret(value: string): boolean {
  return (
    value.length > 3 &&
    !value.includes(REFERENCE_MARK) &&
    !PLACEHOLDER.test(value) &&
    !PATH.test(value) &&
    !isState(value)
  );
}

export function checkCredentials(server: Server): Finding[] {
  return secretsIn(server).map(({ path, isCertain }) => ({
    code: "credential_exposure",
    severity: isCertain ? "high" : "medium",
    message:
      `${formatPath(path)} holds ${isCertain ? "a credential" : "what looks like a secret"}. ` +
      "Refer to a variable in its place, and replace it if the file was ever shared.",
    server,
    path,
  }));
}
