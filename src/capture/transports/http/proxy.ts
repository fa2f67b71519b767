// Records and replays HTTP. A server that a variable names gets a loopback port of its own, which works for a client in
// any language. All other requests come through the forward proxy.
import { UserError } from "../../../core/errors.js";
import type { Transport, TransportContext, TransportEndpoint } from "../transport.js";
import { startForwardProxy } from "./forward-proxy.js";
import { startHttpServer } from "./handler.js";
import { Network } from "./network.js";
import {
  httpUpstreamsOf,
  isSignedEndpoint,
  type Route,
  redirectedVariables,
  routesOf,
  targetAtUpstream,
} from "./upstreams.js";

export const httpTransport: Transport = {
  async *start(context) {
    const { env, cwd, settings, cassettes, capturesAll } = context;
    const network = new Network(env, cwd);
    const replayed = cassettes.length ? cassettes.flatMap(httpUpstreamsOf) : undefined;
    const endpoints: Record<string, string> = {};
    for (const route of routesOf(env, settings.capture?.upstreams ?? {}, replayed)) {
      if (!capturesAll || !isSignedEndpoint(route.upstream)) yield await startBaseUrlProxy(route, network, context);
      else endpoints[route.upstream] = route.bases.get(route.upstream)!.href.replace(/\/$/, "");
    }
    if (!capturesAll) return;
    const proxy = await startForwardProxy(network, context);
    yield { ...proxy, variables: { ...endpoints, ...proxy.variables } };
  },
};

/**
 * Serves a process that runs already, and whose clients therefore have the real URLs. All requests come through the
 * forward proxy, which names a server after the variable that holds its URL.
 */
export const attachedHttpTransport: Transport = {
  async *start(context) {
    yield await startForwardProxy(new Network(context.env, context.cwd), context, namedRoutesOf(context));
  },
};

export function namedRoutesOf({ env, settings }: Pick<TransportContext, "env" | "settings">): Route[] {
  const known = Object.entries(settings.capture?.upstreams ?? {}).filter(([name, url]) => url || env[name]?.trim());
  return routesOf(env, Object.fromEntries(known));
}

async function startBaseUrlProxy(
  route: Route,
  network: Network,
  context: TransportContext,
): Promise<TransportEndpoint> {
  const url = new URL(route.origin);
  const server = await startHttpServer({
    ...context,
    network,
    routeOf(request) {
      if (request.headers.upgrade?.toLowerCase() === "websocket")
        throw new UserError(`The agent opened a WebSocket to ${route.upstream}, which cannot be recorded. Use HTTP.`);
      return { route, to: { url, isDirect: false }, targetOf: (target) => targetAtUpstream(route, target) };
    },
  });
  return {
    ...server,
    variables: redirectedVariables(route, server.host),
    placeholders: [[route.upstream, server.host]],
  };
}
