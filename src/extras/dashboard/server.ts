// Serves pages to a browser on this machine, and to nothing else.
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { UserError } from "../../core/errors.js";
import { isOtherUser } from "./peer.js";
import { renderMessagePage } from "./reporter/message-page.js";

/**
 * Another site can point its own name at 127.0.0.1, but its requests then have that name as their Host header, which is
 * refused. Any port is allowed, so that a tunnel works.
 */
const LOCAL_HOST = /^(?:127\.0\.0\.1|localhost)(?::\d+)?$/i;

const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  // Each page carries the rest of its security policy in a meta tag. This directive works only as a header.
  "content-security-policy": "frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
  allow: "GET",
};

const PORT_PROBLEMS: Record<string, string> = { EADDRINUSE: "is in use", EACCES: "is not open to this user" };

export interface Reply {
  status: number;
  page: string;
}

export async function serve(
  port: number,
  pageAt: (url: URL) => Promise<Reply>,
  tell: (line: string) => void,
): Promise<{ url: string; close(): Promise<void> }> {
  const refusal = (status: number, message: string, details: readonly string[] = []): Reply => ({
    status,
    page: renderMessagePage(message, details),
  });
  const replyTo = async ({ method, headers, url = "", socket }: IncomingMessage): Promise<Reply> => {
    if (!LOCAL_HOST.test(headers.host ?? "")) return refusal(403, "Open the dashboard as 127.0.0.1 or localhost.");
    if (await isOtherUser(socket)) return refusal(403, "Only the user who started the dashboard can open it.");
    if (method !== "GET") return refusal(405, "The dashboard is read-only.");
    if (!url.startsWith("/")) return refusal(400, "The address must be a path.");
    try {
      return await pageAt(new URL(`http://localhost${url}`));
    } catch (error) {
      if (error instanceof UserError) return refusal(422, error.message, error.details);
      tell("error: this is a bug in agentdiff. Please report it with the lines below.");
      for (const line of String((error as Error).stack ?? error).split("\n")) tell(line);
      return refusal(500, "This is a bug in agentdiff.", ["Please report it with the lines in the terminal."]);
    }
  };
  const server = createServer(async (request, response) => {
    const { status, page } = await replyTo(request);
    response.writeHead(status, HEADERS).end(page);
  });
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    const problem = PORT_PROBLEMS[code] ?? `cannot be opened (${message})`;
    throw new UserError(`Port ${port} ${problem}. Name another with --port, or take a free one with --port 0.`);
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}
