// Receives the OpenTelemetry spans that the agent exports. Spans add steps to a trace, and are never replayed.

import { parseDocument } from "../../adapters/document.js";
import type { Environment } from "../../core/environment.js";
import { withErrorPlace } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import type { RunRecording } from "../run-recording.js";
import { decompressed } from "./decompress.js";
import type { Handler } from "./loopback.js";
import { startRunServer } from "./run-server.js";
import type { Transport } from "./transport.js";

const TRACES_PATH = "/v1/traces";

export const spanTransport: Transport = {
  async *start() {
    const server = await startRunServer(handlerFor, {
      onHangUp(run, { url }) {
        if (url === TRACES_PATH) run.hasLostSpans = true;
      },
    });
    yield { ...server, variables: exporterVariables(`http://${server.host}`) };
  },
};

/** The protocol is set because Python's exporter would default to gRPC, and refuses http/json. */
function exporterVariables(origin: string): Environment {
  return {
    OTEL_TRACES_EXPORTER: "otlp",
    OTEL_EXPORTER_OTLP_ENDPOINT: origin,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: origin + TRACES_PATH,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "http/protobuf",
  };
}

function handlerFor({ spanExports }: RunRecording): Handler {
  return async ({ url, headers }, bytes, response) => {
    const body = decompressed(bytes, headers["content-encoding"]);
    const isProtobuf = headers["content-type"]?.includes("protobuf") ?? false;
    if (url === TRACES_PATH) spanExports.push(...(await spanExportsIn(body, isProtobuf)));
    // Metrics and logs come to the same server. They are accepted and dropped, so that the exporter does not retry.
    else if (url !== "/v1/metrics" && url !== "/v1/logs") response.statusCode = 404;
    response.setHeader("content-type", isProtobuf ? "application/x-protobuf" : "application/json");
    response.end(isProtobuf ? "" : "{}");
  };
}

export async function spanExportsIn(body: Buffer, isProtobuf: boolean): Promise<Json[]> {
  if (!body.length) return [];
  const { decodeOtlp } = isProtobuf ? await import("../../adapters/spans/containers/otlp-protobuf.js") : {};
  return [withErrorPlace("The agent's spans", () => decodeOtlp?.(body) ?? parseDocument(body.toString()).data)].flat();
}
