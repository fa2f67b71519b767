// The hash of a publication, and its signature.
import { createHash, createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { UserError } from "../model/errors.js";
import { ExactInteger, isObject, type Json, type JsonObject } from "../model/json.js";
import { readText } from "../store/read.js";

/** Over RFC 8785's form, so that other tools can check it. The gate's own canonical form would let some edits through. */
export function hashOfContent({ sha256, signature, ...content }: JsonObject): string {
  const hash = createHash("sha256");
  const write = (value: Json): void => {
    if (!Array.isArray(value) && !isObject(value))
      return void hash.update(value instanceof ExactInteger ? value.digits : JSON.stringify(value));
    const isList = Array.isArray(value);
    const keys = isList ? Object.keys(value) : Object.keys(value).sort();
    hash.update(isList ? "[" : "{");
    keys.forEach((key, i) => {
      hash.update(`${i ? "," : ""}${isList ? "" : `${JSON.stringify(key)}:`}`);
      write((value as JsonObject)[key]!);
    });
    hash.update(isList ? "]" : "}");
  };
  write(content);
  return hash.digest("hex");
}

export function readKey(path: string, kind: "private" | "public"): KeyObject {
  const key = orNothing(readText(path), kind === "private" ? createPrivateKey : createPublicKey);
  if (key?.asymmetricKeyType === "ed25519") return key;
  const recipe = kind === "private" ? "genpkey -algorithm ed25519 -out key.pem" : "pkey -in key.pem -pubout";
  throw new UserError(
    `${path}: it is no Ed25519 ${kind} key in PEM, or it has a passphrase. Make one with "openssl ${recipe}".`,
  );
}

export function publicKeyOf(key: KeyObject): string {
  return (key.type === "private" ? createPublicKey(key) : key)
    .export({ type: "spki", format: "der" })
    .toString("base64");
}

export function fingerprintOf(publicKey: string): string {
  return createHash("sha256").update(publicKey, "base64").digest("hex");
}

export function signatureOf(hash: string, key: KeyObject): string {
  return sign(null, Buffer.from(hash), key).toString("base64");
}

export function isSignedBy(publicKey: string, hash: string, signature: string): boolean {
  const key = orNothing(publicKey, (text) =>
    createPublicKey({ key: Buffer.from(text, "base64"), type: "spki", format: "der" }),
  );
  return key?.asymmetricKeyType === "ed25519" && verify(null, Buffer.from(hash), key, Buffer.from(signature, "base64"));
}

function orNothing(text: string, parse: (text: string) => KeyObject): KeyObject | undefined {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}
