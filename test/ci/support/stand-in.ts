// Stands in for GitHub on loopback. It has one repository, which a real bare git repository backs.
import { createHash, createPublicKey, verify } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { zipSync } from "fflate";
import { expect, onTestFinished } from "vitest";
import { server } from "../../support/capture.js";
import { gitIn } from "./git.js";
import { openApi } from "./openapi.js";

export const REPOSITORY = { id: 7, full_name: "acme/shop", default_branch: "main" };
export const ACTIONS_BOT = { login: "github-actions[bot]", type: "Bot" };
export const APP_BOT = { login: "acme-gate[bot]", type: "Bot" };
const R = "/repos/{owner}/{repo}";

class Reply {
  constructor(status, body, headers = {}) {
    Object.assign(this, { status, body, headers });
  }
}
export const refusal = (status, message, headers) => new Reply(status, { message }, headers);

/** `enterprise` serves the API of GitHub Enterprise Server, under its path. */
export async function standIn({ enterprise = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "agentdiff-hub-"));
  const origin = join(folder, "origin.git");
  gitIn(folder, ["init", "--quiet", "--bare", "--initial-branch", "main", origin]);
  const [api, prefix] = enterprise ? [openApi("ghes-3.17"), "/api/v3"] : [openApi("api.github.com"), ""];
  let [lastId, clock] = [100, Date.parse("2026-03-01T12:00:00Z")];
  const hub = {
    origin,
    folder,
    git: (...args) => gitIn(origin, args),
    id: () => ++lastId,
    /** Each event is a minute after the last. */
    now() {
      clock += 60_000;
      return new Date(clock).toISOString().replace(".000", "");
    },
    access: { maria: "write", olga: "admin", theo: "read" },
    tokens: new Map(),
    comments: [],
    pulls: [],
    runs: [],
    artifacts: [],
    checks: [],
    statuses: [],
    protectedBranches: [],
    requests: [],
    /**
     * A test may set this to answer in the stand-in's place. It is given the route, and a function that does the real
     * work.
     */
    intercept: undefined,
    appKey: undefined,
    issueToken(permissions, user = ACTIONS_BOT) {
      const token = `ghs_${createHash("sha1").update(String(hub.id())).digest("hex")}`;
      hub.tokens.set(token, { permissions, user });
      return token;
    },
    addComment(issue, body, user) {
      hub.comments.push({ issue, id: hub.id(), body, user, created_at: hub.now() });
      return hub.comments.at(-1);
    },
    addPull(branch, more = {}) {
      hub.pulls.push({ number: hub.pulls.length + 1, state: "open", branch, base: "main", repo: REPOSITORY, ...more });
      return hub.pulls.at(-1);
    },
    tipOf: (branch) => hub.git("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`),
    headOf: (pull) => pull.sha ?? hub.tipOf(pull.branch),
    startRun(workflow, pull) {
      const [head_sha, head_branch, head_repository] = [hub.headOf(pull), pull.branch, { id: pull.repo.id }];
      const run = { id: hub.id(), event: "pull_request", status: "in_progress", run_started_at: hub.now() };
      hub.runs.push({ ...run, path: `.github/workflows/${workflow}`, head_sha, head_branch, head_repository });
      return hub.runs.at(-1);
    },
    addArtifact(run, name, files) {
      const zip = Buffer.from(zipSync(files));
      const digest = `sha256:${createHash("sha256").update(zip).digest("hex")}`;
      const facts = { id: hub.id(), name, size_in_bytes: zip.length, expired: false, created_at: hub.now(), digest };
      hub.artifacts.push({ run: run.id, zip, ...facts });
      return hub.artifacts.at(-1);
    },
    env: (token) => ({ GITHUB_API_URL: hub.url, GITHUB_REPOSITORY: REPOSITORY.full_name, GITHUB_TOKEN: token }),
  };

  // Downloads come from another host, which must not be sent the token.
  const storage = await server(({ url, headers }, response) => {
    if (headers.authorization) faults.push("the token went to the storage host");
    response.setHeader("content-type", "application/zip").end(hub.artifacts.find(({ id }) => url === `/${id}`).zip);
  });
  const routes = routesOf(hub, storage.url);
  const faults = [];
  const { url } = await server(async (request, response) => {
    const address = new URL(request.url, hub.url);
    const [route, parameters] = match(routes, response.req.method, address, prefix);
    const [need, status, handle] = routes[route] ?? [];
    const token = request.headers.authorization?.split(" ")[1];
    const [body, caller] = [request.body || undefined, hub.tokens.get(token)];
    hub.requests.push({ route, parameters, body, token });
    faults.push(
      ...(handle ? api.requestFaults(route, parameters, body) : ["unknown"]).map((text) => `${route}: ${text}`),
    );

    const work = () => {
      if (need === "app" ? !isAppToken(token, hub.appKey) : !caller) return refusal(401, "Bad credentials");
      const [scope, level] = need.split(":");
      const granted = caller?.permissions[scope];
      if (level && granted !== "write" && granted !== level)
        return refusal(403, "Resource not accessible by integration");
      const result = handle({ ...parameters, ...body, caller, token, address });
      const reply = result instanceof Reply ? result : new Reply(status, result);
      if (reply.status < 400)
        faults.push(...api.replyFaults(route, reply.status, reply.body).map((text) => `${route} reply: ${text}`));
      return reply;
    };
    const reply = !handle ? refusal(404, "Not Found") : (hub.intercept?.(route, work) ?? work());
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    response.end(reply.body && JSON.stringify(reply.body));
  });
  hub.url = url + prefix;
  onTestFinished(() => {
    rmSync(folder, { recursive: true });
    expect(faults).toEqual([]);
  });
  return hub;
}

function match(routes, method, { pathname, searchParams }, prefix) {
  for (const route of Object.keys(routes).filter((name) => name.startsWith(`${method} `))) {
    const pattern = route.split(" ")[1].replace(/{(\w+)}/g, "(?<$1>[^/]+)");
    const found = new RegExp(`^${prefix}${pattern}$`).exec(pathname);
    const inPath = Object.entries(found?.groups ?? {}).map(([name, text]) => [name, decodeURIComponent(text)]);
    if (found) return [route, Object.fromEntries([...inPath, ...searchParams])];
  }
  return [`${method} ${pathname}`, {}];
}

function isAppToken(token, key) {
  const [header, claims, signature = ""] = token.split(".");
  if (
    !key ||
    !verify("sha256", Buffer.from(`${header}.${claims}`), createPublicKey(key), Buffer.from(signature, "base64url"))
  )
    return false;
  const [{ iat, exp, iss }, now] = [JSON.parse(Buffer.from(claims, "base64url")), Date.now() / 1000];
  return iss === "42" && iat <= now && exp > now && exp <= now + 600;
}

function paged(items, { address, page = 1, per_page = 30 }, key) {
  const some = items.slice((page - 1) * per_page, page * per_page);
  address.searchParams.set("page", Number(page) + 1);
  const headers = page * per_page < items.length ? { link: `<${address}>; rel="next"` } : {};
  return new Reply(200, key ? { total_count: items.length, [key]: some } : some, headers);
}

/** Each route has the permission that it needs, its status, and the function that does its work. */
function routesOf(hub, storage) {
  const shown = ({ issue, ...comment }) => comment;
  const tooLong = (body) => [...body].length > 65_536 && refusal(422, "Body is too long (maximum is 65536 characters)");
  const shownPull = (pull) => ({
    number: pull.number,
    state: pull.state,
    html_url: `https://github.example/acme/shop/pull/${pull.number}`,
    head: { ref: pull.branch, sha: hub.headOf(pull), repo: pull.repo },
    base: { ref: pull.base, sha: hub.tipOf(pull.base), repo: REPOSITORY },
  });
  const setRef = (ref, sha) => hub.git("update-ref", ref, sha) || { ref, object: { sha } };
  return {
    "GET /user": [
      "any",
      200,
      ({ caller: { user } }) => (user.type === "Bot" ? refusal(403, "Resource not accessible by integration") : user),
    ],
    [`GET ${R}/issues/{issue_number}/comments`]: [
      "any",
      200,
      (asked) => paged(hub.comments.filter(({ issue }) => issue === Number(asked.issue_number)).map(shown), asked),
    ],
    [`POST ${R}/issues/{issue_number}/comments`]: [
      "pull_requests:write",
      201,
      ({ issue_number, body, caller }) =>
        tooLong(body) || shown(hub.addComment(Number(issue_number), body, caller.user)),
    ],
    [`PATCH ${R}/issues/comments/{comment_id}`]: [
      "pull_requests:write",
      200,
      ({ comment_id, body }) =>
        tooLong(body) ||
        shown(
          Object.assign(
            hub.comments.find(({ id }) => id === Number(comment_id)),
            { body },
          ),
        ),
    ],
    [`GET ${R}/collaborators/{username}/permission`]: [
      "any",
      200,
      ({ username }) => (hub.access[username] ? { permission: hub.access[username] } : refusal(404, "Not Found")),
    ],
    [`GET ${R}/pulls/{pull_number}`]: [
      "pull_requests:read",
      200,
      ({ pull_number }) => shownPull(hub.pulls[pull_number - 1]),
    ],
    [`GET ${R}/pulls`]: [
      "pull_requests:read",
      200,
      ({ head }) => hub.pulls.filter(({ branch }) => head === `acme:${branch}`).map(shownPull),
    ],
    [`POST ${R}/pulls`]: ["pull_requests:write", 201, ({ head, base }) => shownPull(hub.addPull(head, { base }))],
    [`GET ${R}/actions/workflows/{workflow_id}/runs`]: [
      "actions:read",
      200,
      (asked) => {
        const fits = ({ path, event, head_sha }) =>
          path.endsWith(`/${asked.workflow_id}`) && event === asked.event && head_sha === asked.head_sha;
        return paged(hub.runs.filter(fits), asked, "workflow_runs");
      },
    ],
    [`GET ${R}/actions/runs/{run_id}/artifacts`]: [
      "actions:read",
      200,
      (asked) => {
        const own = hub.artifacts.filter(({ run, name }) => run === Number(asked.run_id) && name === asked.name);
        return paged(
          own.map(({ run, zip, ...facts }) => facts),
          asked,
          "artifacts",
        );
      },
    ],
    [`GET ${R}/actions/artifacts/{artifact_id}/{archive_format}`]: [
      "actions:read",
      302,
      ({ artifact_id }) => new Reply(302, undefined, { location: `${storage}/${artifact_id}` }),
    ],
    [`POST ${R}/statuses/{sha}`]: [
      "statuses:write",
      201,
      ({ sha, context, state }) => hub.statuses.push({ sha, context, state }) && { context, state },
    ],
    [`POST ${R}/check-runs`]: [
      "checks:write",
      201,
      ({ name, head_sha, conclusion, output }) => {
        if (Buffer.byteLength(output.summary) > 65_535)
          return refusal(422, "summary exceeds a maximum bytesize of 65535");
        hub.checks.push({ name, head_sha, conclusion });
        return hub.checks.at(-1);
      },
    ],
    [`GET ${R}/git/commits/{commit_sha}`]: [
      "contents:read",
      200,
      ({ commit_sha }) => ({ tree: { sha: hub.git("rev-parse", `${commit_sha}^{tree}`) } }),
    ],
    [`POST ${R}/git/blobs`]: [
      "contents:write",
      201,
      ({ content, encoding }) => ({
        sha: gitIn(hub.origin, ["hash-object", "-w", "--stdin"], { input: Buffer.from(content, encoding) }),
      }),
    ],
    [`POST ${R}/git/trees`]: [
      "contents:write",
      201,
      ({ base_tree, tree }) => {
        const env = { GIT_INDEX_FILE: join(hub.folder, `index-${hub.id()}`) };
        const input = tree.map(({ mode, sha, path }) => `${mode} ${sha}\t${path}\0`).join("");
        gitIn(hub.origin, ["read-tree", base_tree], { env });
        gitIn(hub.origin, ["update-index", "-z", "--index-info"], { env, input });
        return { sha: gitIn(hub.origin, ["write-tree"], { env }) };
      },
    ],
    [`POST ${R}/git/commits`]: [
      "contents:write",
      201,
      ({ tree, parents, message, caller }) => {
        const options = { input: message, env: { GIT_AUTHOR_NAME: caller.user.login } };
        return { sha: gitIn(hub.origin, ["commit-tree", tree, "-p", ...parents], options) };
      },
    ],
    [`GET ${R}/git/ref/{ref}`]: [
      "contents:read",
      200,
      ({ ref }) => {
        const sha = hub.tipOf(ref.slice("heads/".length));
        return sha ? { object: { sha } } : refusal(404, "Not Found");
      },
    ],
    [`POST ${R}/git/refs`]: ["contents:write", 201, ({ ref, sha }) => setRef(ref, sha)],
    [`PATCH ${R}/git/refs/{ref}`]: [
      "contents:write",
      200,
      ({ ref, sha, force }) => {
        if (hub.protectedBranches.includes(ref.slice("heads/".length)))
          return refusal(422, "Changes must be made through a pull request.");
        const isAhead = hub.git("rev-list", "--count", `${sha}..refs/${ref}`) === "0";
        return isAhead || force ? setRef(`refs/${ref}`, sha) : refusal(422, "Update is not a fast forward");
      },
    ],
    [`GET ${R}/installation`]: ["app", 200, () => ({ id: 9 })],
    "POST /app/installations/{installation_id}/access_tokens": [
      "app",
      201,
      ({ permissions }) => ({ token: hub.issueToken(permissions, APP_BOT) }),
    ],
    "DELETE /installation/token": ["any", 204, ({ token }) => void hub.tokens.delete(token)],
  };
}
