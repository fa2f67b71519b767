import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/core";
import { type PaginateInterface, paginateRest } from "@octokit/plugin-paginate-rest";
import { clip, showDuration } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { PACKAGE_VERSION } from "../../core/versions.js";

const MAX_ATTEMPTS = 3;
const LONGEST_WAIT_MS = 120_000;
const TIMEOUT_MS = 60_000;
const DOWNLOAD_TIMEOUT_MS = 600_000;

export type GitHub = Octokit & { paginate: PaginateInterface };

export class GitHubError extends UserError {
  constructor(
    message: string,
    /** A request that got no answer has a status of 500 or more too. */
    readonly status: number,
    readonly method: string,
    readonly isRateLimit: boolean,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is GitHubError {
  return error instanceof GitHubError && !error.isRateLimit && statuses.includes(error.status);
}

interface Failure extends Error {
  status?: number;
  response?: { headers: Record<string, string | undefined> };
}

/**
 * Makes a client that retries failures and waits out short rate limits. Octokit's own plug-ins for this would repeat a
 * comment that timed out, and wait an hour for a limit to lift.
 */
export function connect(apiUrl: string, token: string, tell: (line: string) => void): GitHub {
  const github = new (Octokit.plugin(paginateRest))({
    auth: token,
    baseUrl: apiUrl,
    userAgent: `agentdiff/${PACKAGE_VERSION}`,
  });
  github.hook.wrap("request", async (request, options) => {
    const isRepeatable = options.method !== "POST" || !options.url.endsWith("/comments");
    for (let attempt = 1; ; attempt++) {
      options.request.signal = AbortSignal.timeout(options.url.includes("{archive") ? DOWNLOAD_TIMEOUT_MS : TIMEOUT_MS);
      try {
        return await request(options);
      } catch (error) {
        const { status = 500, message } = error as Failure;
        const limit = rateLimitWait(error as Failure);
        const wait = limit ?? (status >= 500 && isRepeatable ? 1000 * attempt : Number.POSITIVE_INFINITY);
        const reason =
          limit === undefined
            ? clip(message.split(" - http")[0]!.replace(/\.$/, ""), 200)
            : `its rate limit lasts another ${showDuration(limit)}`;
        const route = `${options.method} ${new URL(github.request.endpoint(options).url).pathname}`;
        const answer = (error as Failure).response ? `answered ${route} with ${status}` : `did not answer ${route}`;
        if (attempt === MAX_ATTEMPTS || wait > LONGEST_WAIT_MS)
          throw new GitHubError(`GitHub ${answer}: ${reason}.`, status, options.method, limit !== undefined);
        tell(`GitHub ${answer}. Trying again in ${showDuration(wait)}.`);
        await sleep(wait);
      }
    }
  });
  return github;
}

/** Returns how many milliseconds GitHub's rules say to wait, or undefined if the failure is not a rate limit. */
function rateLimitWait({ status, message, response }: Failure): number | undefined {
  if (!response || (status !== 403 && status !== 429)) return undefined;
  const { "retry-after": after, "x-ratelimit-remaining": left, "x-ratelimit-reset": reset } = response.headers;
  if (/^\d+$/.test(after ?? "")) return 1000 * Number(after);
  if (left === "0" && Number(reset)) return Math.max(0, 1000 * (Number(reset) + 1) - Date.now());
  return status === 429 || /rate limit/i.test(message) ? 60_000 : undefined;
}
