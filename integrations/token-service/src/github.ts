import { SignJWT } from "jose";
import type { Config } from "./config";
import { ServiceError } from "./errors";
import type { Job } from "./oidc";
import { fetchJson, type Reply, unusableReplyError } from "./upstream";

export interface InstallationToken {
  token: string;
  expires_at: string;
}

type Permissions = Record<string, "read" | "write">;

/**
 * This is the App's installation as one job may use it: every token that it mints is limited to the job's repository.
 */
export class Installation {
  private constructor(
    private readonly apiUrl: string,
    private readonly appJwt: string,
    private readonly id: number,
    private readonly job: Job,
  ) {}

  static async find(config: Config, job: Job): Promise<Installation> {
    const purpose = "the App's installation";
    const appJwt = await signAppJwt(config);
    const reply = await fetchJson(`${config.apiUrl}/repos/${job.repository}/installation`, purpose, {
      headers: headers(appJwt),
    });
    if (reply.status === 301) throw movedError(job);
    if (reply.status === 401) {
      throw new ServiceError(
        500,
        "GitHub refused the App's credentials: set the service's APP_ID and APP_PRIVATE_KEY to the id and a current key of one App.",
      );
    }
    if (reply.status === 404) throw notInstalledError(job);
    if (reply.status !== 200 || typeof reply.body.id !== "number") throw unusableReplyError(reply, purpose);
    if (reply.body.suspended_at) {
      throw new ServiceError(
        403,
        `The App is suspended on ${job.repository}: unsuspend it in the installation's settings.`,
      );
    }
    return new Installation(config.apiUrl, appJwt, reply.body.id, job);
  }

  /** Looks up the default branch, with a token that can read only metadata and never leaves the Worker. */
  async defaultBranch(): Promise<string> {
    const purpose = "the default branch";
    const minted = await this.requestToken({ metadata: "read" });
    // Every App may read metadata, so this refusal means that the installation does not include the repository.
    if (minted.status === 422) throw notInstalledError(this.job);
    const { token } = toToken(minted);
    const reply = await fetchJson(`${this.apiUrl}/repos/${this.job.repository}`, purpose, { headers: headers(token) });
    if (reply.status === 301 || reply.status === 404) throw movedError(this.job);
    const { id, default_branch } = reply.body;
    if (reply.status !== 200 || typeof default_branch !== "string") throw unusableReplyError(reply, purpose);
    // A name can pass to another repository, whose default branch says nothing about this one.
    if (id !== this.job.repositoryId) throw movedError(this.job);
    return default_branch;
  }

  async mint(permissions: Permissions): Promise<InstallationToken> {
    const reply = await this.requestToken(permissions);
    if (reply.status === 422) {
      const needed = Object.entries(permissions).map(([name, level]) => `${name}: ${level}`);
      throw new ServiceError(
        500,
        `The App lacks a permission on ${this.job.repository}: give it ${needed.join(" and ")}, then accept the change in the installation's settings.`,
      );
    }
    return toToken(reply);
  }

  private requestToken(permissions: Permissions): Promise<Reply> {
    return fetchJson(`${this.apiUrl}/app/installations/${this.id}/access_tokens`, "a token", {
      method: "POST",
      headers: { ...headers(this.appJwt), "Content-Type": "application/json" },
      // If either field were left out, GitHub would grant all the repositories or permissions that the installation
      // has.
      body: JSON.stringify({ repository_ids: [this.job.repositoryId], permissions }),
    });
  }
}

/** GitHub refuses an iat in its future and an exp over ten minutes ahead, so both leave room for clock drift. */
function signAppJwt({ appId, privateKey }: Config): Promise<string> {
  const now = Math.floor(Date.now() / 1000);
  return new SignJWT({ iss: appId, iat: now - 60, exp: now + 300 })
    .setProtectedHeader({ alg: "RS256", typ: "JWT" })
    .sign(privateKey);
}

function headers(bearer: string): Record<string, string> {
  return {
    Accept: "application/vnd.github+json",
    Authorization: `Bearer ${bearer}`,
    "X-GitHub-Api-Version": "2022-11-28",
  };
}

function toToken(reply: Reply): InstallationToken {
  const { token, expires_at } = reply.body;
  if (reply.status !== 201 || typeof token !== "string" || typeof expires_at !== "string")
    throw unusableReplyError(reply, "a token");
  return { token, expires_at };
}

function notInstalledError({ repository }: Job): ServiceError {
  return new ServiceError(
    404,
    `The App is not installed on ${repository}: install it there, or correct the service's APP_ID.`,
  );
}

function movedError({ repository }: Job): ServiceError {
  return new ServiceError(404, `${repository} was renamed, moved or deleted after the job began: start a new run.`);
}
