import { decompressed } from "../../capture/transports/decompress.js";
import { type Listener, listen } from "../../capture/transports/loopback.js";
import { spanExportsIn } from "../../capture/transports/spans.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import type { InputParser } from "./input-parser.js";
import { contentOf } from "./records.js";

/**
 * Listens for OTLP over HTTP. An unexpected error goes to `onBug`, since the listener would report it only to the
 * exporter.
 */
export async function receiveSpans(
  port: number,
  parser: InputParser,
  onBug: (error: unknown) => void,
): Promise<Listener> {
  const onProblem = (error: unknown): void => (error instanceof UserError ? parser.skip(error) : onBug(error));
  try {
    return await listen(
      async ({ url, headers }, bytes, response) => {
        const isProtobuf = headers["content-type"]?.includes("protobuf") ?? false;
        // Any web page can post to a loopback port. A browser then sends an Origin header, so such requests are
        // refused.
        if (headers.origin) response.statusCode = 403;
        else if (url === "/v1/traces") {
          const body = decompressed(bytes, headers["content-encoding"]);
          for (const data of await spanExportsIn(body, isProtobuf)) {
            const isEmpty = isObject(data) && !Object.keys(data).length;
            if (!isEmpty && contentOf(data, {}) !== "spans") throw new UserError("an export: it is not OTLP.");
            withErrorPlace("an export", () => parser.spans(data, body.length));
          }
        } else if (url !== "/v1/metrics" && url !== "/v1/logs") response.statusCode = 404;
        response.setHeader("content-type", isProtobuf ? "application/x-protobuf" : "application/json");
        response.end(isProtobuf ? "" : "{}");
      },
      onProblem,
      { port },
    );
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UserError(`Port ${port} cannot be used (${code}). Give --listen another, or 0 for a free one.`);
  }
}
