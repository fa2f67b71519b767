import assert from "node:assert/strict";
import type { RequestInit } from "miniflare";
import type { Env } from "../../src/config";
import { APP_ID, APP_KEYS, FakeGitHub } from "./github";
import { type Claims, oidcToken } from "./job";
import { deploy, dispatch } from "./runtime";

export const APP_PEM = APP_KEYS.privateKey.export({ type: "pkcs1", format: "pem" }).toString();

export interface Answer {
  status: number;
  headers: Record<string, string>;
  body: Record<string, string>;
}

/** This matches any JWT, any GitHub token and any line of a PEM. */
export const SECRET = /eyJ[\w-]{8}|ghs_|[A-Za-z0-9+/]{64}/;

/** A service is one deployment of the Worker, with a fake GitHub of its own. */
export class Service {
  github = new FakeGitHub();
  readonly origin: string;

  constructor(env: Env = {}) {
    // The round trip through JSON drops what a test has set to undefined.
    const bindings = JSON.parse(JSON.stringify({ APP_ID, APP_PRIVATE_KEY: APP_PEM, ...env }));
    this.origin = deploy(bindings, (request) => this.github.handle(request));
  }

  async request(path: string, init?: RequestInit): Promise<Answer> {
    const response = await dispatch(this.origin + path, init);
    const body = (await response.json()) as Answer["body"];
    return { status: response.status, headers: Object.fromEntries(response.headers), body };
  }

  send(bearer: string): Promise<Answer> {
    return this.request("/token", { method: "POST", headers: { Authorization: `Bearer ${bearer}` } });
  }

  async ask(claims?: Claims): Promise<Answer> {
    return this.send(await oidcToken({ aud: this.origin, ...claims }));
  }

  /** Checks what holds for every refusal: only an error comes back, with no secret, and no write token exists. */
  assertRefused(answer: Answer, status: number, message: RegExp): void {
    assert.equal(answer.status, status, answer.body.error);
    assert.deepEqual(Object.keys(answer.body), ["error"]);
    assert.match(answer.body.error!, message);
    assert.doesNotMatch(answer.body.error!, SECRET);
    assert.deepEqual(this.github.writeGrants, []);
  }
}
