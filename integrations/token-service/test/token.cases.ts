import assert from "node:assert/strict";
import { beforeEach, describe, it } from "node:test";
import { Response } from "miniflare";
import { FakeGitHub, ISSUER, ISSUER_KEYS, rsaKeys } from "./support/github";
import { type Claims, inSeconds, oidcToken } from "./support/job";
import { Service } from "./support/service";

const service = new Service();
const aud = service.origin;
const otherKeys = rsaKeys();
const BOT = { contents: "write", pull_requests: "write" };

const workflow = (file: string): Claims => ({ workflow_ref: `acme/agent/.github/workflows/${file}@refs/heads/main` });
const apiRequests = (): string[] => service.github.requests.filter((url) => url.startsWith(service.github.apiUrl));

describe("the token service", () => {
  beforeEach(() => {
    service.github = new FakeGitHub();
  });

  describe("gives", () => {
    it("a token for one repository and two permissions, never the whole installation", async () => {
      const { status, headers, body } = await service.ask();
      assert.equal(status, 200);
      assert.equal(headers["cache-control"], "no-store");
      assert.deepEqual(body, { token: [...service.github.grants.keys()][1], expires_at: "2030-01-01T01:00:00Z" });
      assert.deepEqual(
        [...service.github.grants.values()],
        [
          { repositoryIds: [101], permissions: { metadata: "read" } },
          { repositoryIds: [101], permissions: BOT },
        ],
      );
    });

    it("no more to a caller that names another repository or permission", async () => {
      await service.request("/token?repository=acme/payroll", {
        method: "POST",
        headers: { Authorization: `Bearer ${await oidcToken({ aud })}` },
        body: JSON.stringify({ repository: "acme/payroll", repository_ids: [102], permissions: { issues: "write" } }),
      });
      assert.deepEqual(service.github.writeGrants, [{ repositoryIds: [101], permissions: BOT }]);
    });

    it("each repository its own token, on its own default branch", async () => {
      await service.ask({ repository: "acme/payroll", repository_id: "102", ref: "refs/heads/release/v2" });
      assert.deepEqual(service.github.writeGrants, [{ repositoryIds: [102], permissions: BOT }]);
    });

    const allowed: Record<string, Claims> = {
      "a push": { event_name: "push" },
      "agentdiff-bot.yml": workflow("agentdiff-bot.yml"),
      "agentdiff.yaml": workflow("agentdiff.yaml"),
      "a job whose issuer's clock is slightly ahead": { nbf: inSeconds(15) },
    };
    for (const [name, claims] of Object.entries(allowed)) {
      it(`a token to ${name}`, async () => assert.equal((await service.ask(claims)).status, 200));
    }

    for (const skew of [-55, 55]) {
      it(`a token when the API's clock is off by ${skew} s`, async () => {
        service.github.skewSeconds = skew;
        assert.equal((await service.ask()).status, 200);
      });
    }
  });

  describe("answers 401 to", () => {
    it("a request without a token", async () => {
      const answer = await service.request("/token", { method: "POST" });
      service.assertRefused(answer, 401, /no bearer token/);
      assert.equal(answer.headers["www-authenticate"], "Bearer");
    });

    it("a GITHUB_TOKEN that can read the repository, without passing it on", async () => {
      service.github.grants.set("ghs_reader", { repositoryIds: [101], permissions: { contents: "read" } });
      service.assertRefused(await service.send("ghs_reader"), 401, /not an OIDC token/);
      assert.deepEqual(service.github.requests, []);
    });

    it("any algorithm but RS256", async () => {
      const publicPem = Buffer.from(ISSUER_KEYS.publicKey.export({ type: "spki", format: "pem" }));
      const payload = (await oidcToken({ aud })).split(".")[1];
      for (const token of [
        `${Buffer.from('{"alg":"none"}').toString("base64url")}.${payload}.`,
        await oidcToken({ aud }, publicPem, { alg: "HS256", kid: "first" }),
        await oidcToken({ aud }, ISSUER_KEYS.privateKey, { alg: "PS256", kid: "first" }),
      ]) {
        service.assertRefused(await service.send(token), 401, /not an OIDC token/);
      }
    });

    it("a token signed with another key", async () => {
      service.assertRefused(await service.send(await oidcToken({ aud }, otherKeys.privateKey)), 401, /not signed/);
    });

    it("a withdrawn key, while its successor works at once", async () => {
      assert.equal((await service.ask()).status, 200);
      service.github = new FakeGitHub();
      service.github.signingKeys = { second: otherKeys };
      service.assertRefused(await service.ask(), 401, /not signed/);
      const rotated = await oidcToken({ aud }, otherKeys.privateKey, { alg: "RS256", kid: "second" });
      assert.equal((await service.send(rotated)).status, 200);
    });

    const invalid: Record<string, [Claims, RegExp]> = {
      "an expired token": [{ exp: inSeconds(-60) }, /expired/],
      "a token that never expires": [{ exp: undefined }, /not an OIDC token/],
      "a token from the future": [{ nbf: inSeconds(600) }, /not valid yet/],
      "GitHub's default audience": [{ aud: "https://github.com/acme" }, new RegExp(`audience ${aud}.$`)],
      "another issuer": [{ iss: "https://issuer.test" }, /OIDC_ISSUER/],
      "an enterprise issuer that is not configured": [{ iss: `${ISSUER}/acme` }, /OIDC_ISSUER/],
      "a missing repository id": [{ repository_id: undefined }, /repository_id claim/],
      "a repository id that is no number": [{ repository_id: "101,102" }, /repository_id claim/],
      "a repository that is a path": [{ repository: "acme/.." }, /repository claim/],
      "a missing workflow": [{ workflow_ref: undefined }, /workflow_ref claim/],
    };
    for (const [name, [claims, message]] of Object.entries(invalid)) {
      it(name, async () => {
        service.assertRefused(await service.ask(claims), 401, message);
        assert.deepEqual(apiRequests(), []);
      });
    }
  });

  describe("answers 403 to", () => {
    for (const event of ["pull_request", "pull_request_target", "workflow_dispatch", "workflow_run", "schedule"]) {
      it(event, async () => {
        service.assertRefused(await service.ask({ event_name: event }), 403, /issue_comment or push/);
        assert.deepEqual(apiRequests(), []);
      });
    }

    for (const ref of ["heads/feature", "heads/Main", "heads/main2", "heads/x/main", "tags/main", "pull/1/merge"]) {
      it(`refs/${ref}`, async () => {
        service.assertRefused(await service.ask({ event_name: "push", ref: `refs/${ref}` }), 403, /default branch/);
      });
    }

    it("main where it is not the default branch", async () => {
      service.assertRefused(
        await service.ask({ repository: "acme/payroll", repository_id: "102" }),
        403,
        /default branch/,
      );
    });

    for (const workflowRef of [
      "acme/agent/.github/workflows/ci.yml@refs/heads/main",
      "acme/agent/.github/workflows/not-agentdiff.yml@refs/heads/main",
      "acme/agent/.github/workflows/agentdiff.yml.txt@refs/heads/main",
      "acme/agent/.github/workflows/agentdiff/ci.yml@refs/heads/main",
      "acme/agent/.github/workflows/agentdiff.yml@refs/heads/next",
      "acme/agent/.github/workflows/ci.yml@refs/heads/agentdiff.yml@refs/heads/main",
      "acme/other/.github/workflows/agentdiff.yml@refs/heads/main",
    ]) {
      it(workflowRef, async () => {
        service.assertRefused(await service.ask({ workflow_ref: workflowRef }), 403, /agentdiff\*\.yml/);
        assert.deepEqual(apiRequests(), []);
      });
    }

    it("a suspended installation", async () => {
      service.github.suspended = true;
      service.assertRefused(await service.ask(), 403, /unsuspend/);
    });
  });

  describe("answers 404 to", () => {
    it("a repository without the App", async () => {
      service.assertRefused(
        await service.ask({ repository: "mallory/agent", repository_id: "9" }),
        404,
        /not installed/,
      );
    });

    it("a former holder of the repository's name", async () => {
      service.assertRefused(await service.ask({ repository_id: "9" }), 404, /not installed/);
    });

    it("a name that has passed to a public repository of the same installation", async () => {
      const [agent] = service.github.repositories;
      service.github.intercept = (url) => (url.endsWith("/acme/agent") ? Response.json(agent) : undefined);
      service.assertRefused(await service.ask({ repository_id: "102" }), 404, /renamed/);
    });

    it("a renamed repository, without following the redirect", async () => {
      const target = "https://elsewhere.test/";
      service.github.intercept = (url) => (url.endsWith("/installation") ? Response.redirect(target, 301) : undefined);
      service.assertRefused(await service.ask(), 404, /renamed/);
      assert.ok(!service.github.requests.includes(target));
    });
  });

  it("names the permissions that the App lacks", async () => {
    service.github.permissions.contents = "read";
    service.assertRefused(await service.ask(), 500, /contents: write and pull_requests: write/);
  });

  describe("answers 502 when", () => {
    it("a request cannot be sent", async () => {
      service.github.jwksUrl = "https://";
      service.assertRefused(await service.ask(), 502, /did not answer/);
    });

    const failures: Record<string, () => Response> = {
      "is down": () => Response.json({ message: "ghs_quoted" }, { status: 503 }),
      "is rate limited": () => Response.json({}, { status: 403 }),
      "sends HTML": () => new Response("<html>"),
      "sends null": () => Response.json(null),
    };
    for (const step of ["/openid-configuration", "/jwks", "/installation", "/access_tokens", "/acme/agent"]) {
      for (const [name, failure] of Object.entries(failures)) {
        it(`${step} ${name}`, async () => {
          service.github.intercept = (url) => (url.endsWith(step) ? failure() : undefined);
          service.assertRefused(await service.ask(), 502, /^GitHub .* again later/);
        });
      }
    }
  });

  describe("routes", () => {
    it("GET / to a health check that asks nothing of GitHub", async () => {
      const { status, body } = await service.request("/");
      assert.deepEqual([status, body, service.github.requests], [200, { status: "ok" }, []]);
    });

    it("a wrong method to 405", async () => {
      const answer = await service.request("/token");
      service.assertRefused(answer, 405, /use POST/);
      assert.equal(answer.headers.allow, "POST");
      service.assertRefused(await service.request("/", { method: "POST" }), 405, /use GET/);
    });

    it("another path to 404", async () => {
      service.assertRefused(await service.request("/tokens", { method: "POST" }), 404, /POST \/token/);
    });
  });
});
