import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { describe, it } from "node:test";
import type { Env } from "../src/config";
import { APP_ID, APP_KEYS, ISSUER, ISSUER_KEYS } from "./support/github";
import { APP_PEM, Service } from "./support/service";

const PKCS8 = { type: "pkcs8", format: "pem" } as const;

describe("the settings may hold", () => {
  const accepted: Record<string, Env> = {
    "a PKCS#8 key": { APP_PRIVATE_KEY: APP_KEYS.privateKey.export(PKCS8).toString() },
    "a key with CRLF": { APP_PRIVATE_KEY: APP_PEM.replaceAll("\n", "\r\n") },
    "a key with escaped line ends": { APP_PRIVATE_KEY: APP_PEM.replaceAll("\n", "\\n") },
    "a numeric id and empty URLs": { APP_ID: Number(APP_ID), GITHUB_API_URL: "", OIDC_ISSUER: "" },
  };
  for (const [name, env] of Object.entries(accepted)) {
    const service = new Service(env);
    it(name, async () => assert.equal((await service.ask()).status, 200));
  }

  const enterprises = {
    "an issuer with an enterprise slug": {
      apiUrl: "https://api.github.com",
      issuer: `${ISSUER}/acme`,
      jwksUrl: `${ISSUER}/.well-known/jwks`,
    },
    "a GHE.com subdomain": {
      apiUrl: "https://api.acme.ghe.com",
      issuer: "https://token.actions.acme.ghe.com",
      jwksUrl: "https://token.actions.acme.ghe.com/.well-known/jwks",
    },
    "an Enterprise Server": {
      apiUrl: "https://github.acme.test/api/v3",
      issuer: "https://github.acme.test/_services/token",
      jwksUrl: "https://github.acme.test/_services/token/.well-known/jwks",
    },
  };
  for (const [name, urls] of Object.entries(enterprises)) {
    const service = new Service({ GITHUB_API_URL: `${urls.apiUrl}/`, OIDC_ISSUER: `${urls.issuer}/` });
    it(`${name}, which shuts out github.com's issuer`, async () => {
      Object.assign(service.github, urls);
      service.assertRefused(await service.ask(), 401, /another issuer/);
      assert.equal((await service.ask({ iss: urls.issuer })).status, 200);
    });
  }
});

describe("a 500 names the setting for", () => {
  const ecKey = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
  const malformed: Record<string, [Env, RegExp]> = {
    "no id": [{ APP_ID: undefined }, /APP_ID/],
    "the key in place of the id": [{ APP_ID: APP_PEM }, /APP_ID/],
    "no key": [{ APP_PRIVATE_KEY: undefined }, /APP_PRIVATE_KEY/],
    "a key that lost a line": [{ APP_PRIVATE_KEY: APP_PEM.split("\n").toSpliced(5, 1).join("\n") }, /APP_PRIVATE_KEY/],
    "a key that is not RSA": [{ APP_PRIVATE_KEY: ecKey.export(PKCS8).toString() }, /APP_PRIVATE_KEY/],
    "an API without TLS": [{ GITHUB_API_URL: "http://github.acme.test" }, /GITHUB_API_URL is not/],
    "an enterprise API with github.com's issuer": [
      { GITHUB_API_URL: "https://github.acme.test/api/v3" },
      /same GitHub/,
    ],
  };
  for (const [name, [env, message]] of Object.entries(malformed)) {
    const service = new Service(env);
    it(`${name}, in the health check too`, async () => {
      service.assertRefused(await service.ask(), 500, message);
      service.assertRefused(await service.request("/"), 500, message);
      assert.deepEqual(service.github.requests, []);
    });
  }

  const refused: Record<string, [Env, RegExp]> = {
    "another App's key": [
      { APP_PRIVATE_KEY: ISSUER_KEYS.privateKey.export(PKCS8).toString() },
      /APP_ID and APP_PRIVATE_KEY/,
    ],
    "an issuer that does not exist": [{ OIDC_ISSUER: `${ISSUER}/no/such` }, /OIDC_ISSUER/],
  };
  for (const [name, [env, message]] of Object.entries(refused)) {
    const service = new Service(env);
    it(name, async () => {
      service.assertRefused(await service.ask(), 500, message);
    });
  }
});
