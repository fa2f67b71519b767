// Gathers the root certificates that the agent would trust without the proxy, which must then trust them in its place.
import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import tls from "node:tls";
import { ensure } from "../../../../core/collections.js";
import type { Environment } from "../../../../core/environment.js";

/** A client that reads one of these variables trusts the roots in that file, and no others. */
export const BUNDLE_VARIABLES = [
  "SSL_CERT_FILE",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "AWS_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "PIP_CERT",
  "HTTPLIB2_CA_CERTS",
  "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
  "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
];
/** A client that reads one of these variables trusts the roots in that file beside its own. */
export const EXTRA_ROOT_VARIABLES = ["NODE_EXTRA_CA_CERTS", "DENO_CERT"];
/** Debian and Alpine, Red Hat, SUSE and macOS keep the system's roots here. A company's own are often among them. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----([A-Za-z\d+/=\s]+)-----END CERTIFICATE-----/g;
/** OpenSSL looks in a folder of roots only for files that are named by a hash. */
const HASHED_NAME = /^[\da-f]{8}\.\d+$/;

const bundles = new Map<string, string>();

/** Returns the public roots, the system's and those that the variables name, in PEM and each once. */
export function allRoots(env: Environment, cwd: string): string {
  const paths = pathsIn(env, cwd, [...BUNDLE_VARIABLES, ...EXTRA_ROOT_VARIABLES, "SSL_CERT_DIR"]);
  return ensure(bundles, paths.join("\n"), () => {
    // Only Node 22.15 and later can read the store of macOS or Windows.
    const stored = (tls as { getCACertificates?(type: string): string[] }).getCACertificates?.("system") ?? [];
    return bundleOf([...tls.rootCertificates, ...stored, ...[...SYSTEM_BUNDLES, ...paths].flatMap(textsAt)]);
  });
}

/** Returns only the roots that the user adds to a client's own. */
export function extraRoots(env: Environment, cwd: string): string {
  return bundleOf(pathsIn(env, cwd, EXTRA_ROOT_VARIABLES).flatMap(textsAt));
}

function pathsIn(env: Environment, cwd: string, variables: readonly string[]): string[] {
  const paths = variables.flatMap((name) => env[name]?.split(delimiter).filter(Boolean) ?? []);
  return [...new Set(paths.map((path) => resolve(cwd, path)))];
}

/** A path that cannot be read gives no roots. A server that needed them is then refused with a message of its own. */
function textsAt(path: string): string[] {
  try {
    return [readFileSync(path, "latin1")];
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EISDIR") return [];
    return readdirSync(path).flatMap((name) => (HASHED_NAME.test(name) ? textsAt(join(path, name)) : []));
  }
}

function bundleOf(texts: readonly string[]): string {
  const found = texts.flatMap((text) => [...text.matchAll(CERTIFICATE)].map(([, body]) => body!.replace(/\s/g, "")));
  const pem = (body: string): string =>
    `-----BEGIN CERTIFICATE-----\n${body.match(/.{1,64}/g)?.join("\n")}\n-----END CERTIFICATE-----\n`;
  return [...new Set(found)].map(pem).join("");
}
