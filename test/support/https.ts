import { writeFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { resolve } from "node:path";
import { CertificateAuthority } from "../../src/capture/transports/http/tunnels/certificates.js";
import { server } from "./capture.js";

/** This stands for a company's own authority, which no client trusts unless it is told to. */
const company = new CertificateAuthority();

/** A server like `server`'s that speaks HTTP/1.1 and HTTP/2 over TLS. */
export async function secureServer(answer, host = "localhost") {
  const started = await server(answer, (handle) =>
    createSecureServer({ ...company.optionsFor(host), allowHTTP1: true }, handle),
  );
  return { ...started, url: `https://${host}:${started.port}` };
}

/** Writes the company's root to the current folder, and gives the variable that names it, with the real Node on the PATH. */
export function trusting(variable = "NODE_EXTRA_CA_CERTS") {
  writeFileSync("root.pem", company.certificate);
  return { [variable]: resolve("root.pem"), PATH: process.env.PATH };
}
