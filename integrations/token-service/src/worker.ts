import { type Env, readConfig } from "./config";
import { ServiceError } from "./errors";
import { Installation, type InstallationToken } from "./github";
import { identifyJob } from "./oidc";
import { BOT_PERMISSIONS, requireBotJob, requireDefaultBranch } from "./policy";

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    try {
      return json(200, await route(request, env));
    } catch (error) {
      const { status, message, headers } = error instanceof ServiceError ? error : unexpectedError(error);
      console.log(`${status} ${message}`);
      return json(status, { error: message }, headers);
    }
  },
};

async function route(request: Request, env: Env): Promise<object> {
  switch (new URL(request.url).pathname) {
    case "/":
      requireMethod(request, ["GET", "HEAD"]);
      await readConfig(env);
      return { status: "ok" };
    case "/token":
      requireMethod(request, ["POST"]);
      return exchange(request, env);
    default:
      throw new ServiceError(404, "There is no such route: ask for a token with POST /token.");
  }
}

async function exchange(request: Request, env: Env): Promise<InstallationToken> {
  const config = await readConfig(env);
  const job = await identifyJob(request, config.issuer);
  requireBotJob(job);
  const installation = await Installation.find(config, job);
  requireDefaultBranch(job, await installation.defaultBranch());
  const token = await installation.mint(BOT_PERMISSIONS);
  console.log(`200 Gave a token to ${job.workflowRef} on ${job.event}.`);
  return token;
}

function requireMethod(request: Request, methods: string[]): void {
  if (methods.includes(request.method)) return;
  throw new ServiceError(405, `This route does not take that method: use ${methods[0]}.`, {
    Allow: methods.join(", "),
  });
}

/** Only the error's name is kept, since its message could quote a key or a token. */
function unexpectedError(error: unknown): ServiceError {
  const kind = error instanceof Error ? error.name : typeof error;
  return new ServiceError(
    500,
    `The service failed unexpectedly (${kind}): check its secrets, and report a bug if they are right.`,
  );
}

function json(status: number, body: object, headers: Record<string, string> = {}): Response {
  return Response.json(body, { status, headers: { "Cache-Control": "no-store", ...headers } });
}
