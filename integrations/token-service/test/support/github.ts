import { generateKeyPairSync, type KeyPairKeyObjectResult, randomUUID } from "node:crypto";
import { type JWTPayload, jwtVerify } from "jose";
import { type Request, Response } from "miniflare";

export const rsaKeys = (): KeyPairKeyObjectResult => generateKeyPairSync("rsa", { modulusLength: 2048 });

export const APP_ID = "4242";
export const APP_KEYS = rsaKeys();
export const ISSUER_KEYS = rsaKeys();
export const ISSUER = "https://token.actions.githubusercontent.com";

interface Grant {
  repositoryIds: number[];
  permissions: Record<string, string>;
}

const reply = (status: number, body: object = {}): Response => Response.json(body, { status });

/** Fakes the OIDC issuer and the REST API, with one installation. Like GitHub, it grants all by default. */
export class FakeGitHub {
  apiUrl = "https://api.github.com";
  issuer = ISSUER;
  jwksUrl = `${ISSUER}/.well-known/jwks`;
  signingKeys: Record<string, KeyPairKeyObjectResult> = { first: ISSUER_KEYS };
  /** GitHub's clock is this far ahead of the Worker's. */
  skewSeconds = 0;
  suspended = false;
  permissions: Record<string, string> = {
    metadata: "read",
    contents: "write",
    pull_requests: "write",
    issues: "write",
  };
  repositories = [
    { id: 101, full_name: "acme/agent", default_branch: "main" },
    { id: 102, full_name: "acme/payroll", default_branch: "release/v2" },
  ];
  /** If this returns a response, it is sent in place of GitHub's. */
  intercept: (url: string) => Response | undefined = () => undefined;

  readonly requests: string[] = [];
  readonly grants = new Map<string, Grant>();

  get writeGrants(): Grant[] {
    return [...this.grants.values()].filter((grant) => Object.values(grant.permissions).includes("write"));
  }

  async handle(request: Request): Promise<Response> {
    const { url } = request;
    this.requests.push(url);
    const intercepted = this.intercept(url);
    if (intercepted) return intercepted;
    if (url === `${this.issuer}/.well-known/openid-configuration`) {
      return reply(200, { issuer: this.issuer, jwks_uri: this.jwksUrl });
    }
    if (url === this.jwksUrl) {
      const pairs = Object.entries(this.signingKeys);
      return reply(200, { keys: pairs.map(([kid, pair]) => ({ kid, ...pair.publicKey.export({ format: "jwk" }) })) });
    }
    return url.startsWith(`${this.apiUrl}/`) ? this.api(request) : reply(404);
  }

  private async api(request: Request): Promise<Response> {
    if (!request.headers.get("User-Agent")) return reply(403);
    if (request.headers.get("X-GitHub-Api-Version") !== "2022-11-28") return reply(400);
    const bearer = request.headers.get("Authorization")?.replace(/^Bearer /, "") ?? "";
    const route = `${request.method} ${request.url.slice(this.apiUrl.length)}`;

    const named = this.repositories.find(({ full_name }) => route === `GET /repos/${full_name}`);
    if (named) return this.grants.get(bearer)?.repositoryIds.includes(named.id) ? reply(200, named) : reply(404);

    if (!(await this.isApp(bearer))) return reply(401);
    if (this.repositories.some(({ full_name }) => route === `GET /repos/${full_name}/installation`)) {
      return reply(200, { id: 7, suspended_at: this.suspended ? "2026-01-01T00:00:00Z" : null });
    }
    return route === "POST /app/installations/7/access_tokens" ? this.mint(await request.text()) : reply(404);
  }

  private mint(body: string): Response {
    const all = this.repositories.map(({ id }) => id);
    const asked: { repository_ids?: number[]; permissions?: Record<string, string> } = JSON.parse(body || "{}");
    const { repository_ids: repositoryIds = all, permissions = this.permissions } = asked;
    const isGranted = ([name, level]: [string, string]): boolean =>
      [level, "write"].includes(this.permissions[name] ?? "");
    if (!repositoryIds.every((id) => all.includes(id)) || !Object.entries(permissions).every(isGranted))
      return reply(422);
    const token = `ghs_${randomUUID()}`;
    this.grants.set(token, { repositoryIds, permissions });
    return reply(201, { token, expires_at: "2030-01-01T01:00:00Z", permissions, repository_selection: "selected" });
  }

  private async isApp(jwt: string): Promise<boolean> {
    const now = Date.now() / 1000 + this.skewSeconds;
    const options = { algorithms: ["RS256"], issuer: APP_ID, currentDate: new Date(now * 1000) };
    const { iat, exp }: JWTPayload = await jwtVerify(jwt, APP_KEYS.publicKey, options).then(
      ({ payload }) => payload,
      () => ({}),
    );
    return iat !== undefined && exp !== undefined && iat <= now && exp <= now + 600;
  }
}
