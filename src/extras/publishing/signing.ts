// Hashes and signs a publication.
import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { sha256 } from "../../core/digest.js";
import { UserError } from "../../core/errors.js";
import { type JsonObject, sortedJson } from "../../core/json.js";
import { readText } from "../../project/store/read.js";

/**
 * The hash covers the canonical JSON of RFC 8785, so that other tools can check it. The gate's own canonical form
 * treats some different values as equal, and so would let some edits through.
 */
export function hashOfContent({ sha256: stated, signature, ...content }: JsonObject): string {
  return sha256(sortedJson(content));
}

export function readKey(path: string, kind: "private" | "public"): KeyObject {
  const key = tryParseKey(readText(path), kind === "private" ? createPrivateKey : createPublicKey);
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
  return sha256(Buffer.from(publicKey, "base64"));
}

export function signatureOf(hash: string, key: KeyObject): string {
  return sign(null, Buffer.from(hash), key).toString("base64");
}

export function isSignedBy(publicKey: string, hash: string, signature: string): boolean {
  const key = tryParseKey(publicKey, (text) =>
    createPublicKey({ key: Buffer.from(text, "base64"), type: "spki", format: "der" }),
  );
  return key?.asymmetricKeyType === "ed25519" && verify(null, Buffer.from(hash), key, Buffer.from(signature, "base64"));
}

function tryParseKey(text: string, parse: (text: string) => KeyObject): KeyObject | undefined {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}
