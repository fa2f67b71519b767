import { httpTransport } from "./http/proxy.js";
import { mcpTransport } from "./mcp/transport.js";
import { spanTransport } from "./spans.js";
import type { Transport } from "./transport.js";
import { wrappedCallTransport } from "./wrapped-calls.js";

/** HTTP comes last, since its forward proxy tells clients to reach the other transports' ports directly. */
export const TRANSPORTS: readonly Transport[] = [spanTransport, wrappedCallTransport, mcpTransport, httpTransport];
