import { httpTransport } from "./http/proxy.js";
import { spanTransport } from "./spans.js";
import type { Transport } from "./transport.js";
import { wrappedCallTransport } from "./wrapped-calls.js";

/** If two transports set the same variable, the later one wins. */
export const TRANSPORTS: readonly Transport[] = [httpTransport, spanTransport, wrappedCallTransport];
