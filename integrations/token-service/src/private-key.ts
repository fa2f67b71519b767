import { ServiceError } from "./errors";

const PEM = /-----BEGIN (RSA )?PRIVATE KEY-----([A-Za-z0-9+/=\s]+)-----END \1PRIVATE KEY-----/;

const SEQUENCE = 0x30;
const OCTET_STRING = 0x04;
const VERSION_ZERO = [0x02, 0x01, 0x00];
const RSA_ENCRYPTION = [0x30, 0x0d, 0x06, 0x09, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 0x01, 0x01, 0x01, 0x05, 0x00];

/** Reads an RSA key from a PKCS#1 or PKCS#8 PEM, even if its line breaks were escaped or removed. */
export async function importPrivateKey(pem: string): Promise<CryptoKey> {
  const [, isPkcs1, base64 = ""] = PEM.exec(pem.replace(/\\[rn]/g, "\n")) ?? [];
  try {
    const der = Array.from(atob(base64), (char) => char.charCodeAt(0));
    const pkcs8 = Uint8Array.from(isPkcs1 ? toPkcs8(der) : der);
    return await crypto.subtle.importKey("pkcs8", pkcs8, { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" }, false, [
      "sign",
    ]);
  } catch {
    throw new ServiceError(
      500,
      "The service's APP_PRIVATE_KEY is missing or not an RSA private key: set it to the whole .pem file from the App's settings.",
    );
  }
}

/** GitHub issues PKCS#1 keys, and Web Crypto reads only PKCS#8, which is the same bytes behind a header. */
function toPkcs8(pkcs1: number[]): number[] {
  return element(SEQUENCE, [...VERSION_ZERO, ...RSA_ENCRYPTION, ...element(OCTET_STRING, pkcs1)]);
}

/** Encodes a DER element with a two-byte length, which is the right form for any RSA key from 1024 bits up. */
function element(tag: number, content: number[]): number[] {
  return [tag, 0x82, content.length >> 8, content.length & 0xff, ...content];
}
