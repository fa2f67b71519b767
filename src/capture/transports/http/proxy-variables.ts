// Tells the agent's clients to use the forward proxy, and to trust its certificates.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../../core/environment.js";
import { hookVariables } from "../../hooks/variables.js";
import type { TransportContext } from "../transport.js";
import { certificateAuthority } from "./tunnels/certificates.js";
import { allRoots, BUNDLE_VARIABLES, EXTRA_ROOT_VARIABLES, extraRoots } from "./tunnels/roots.js";
import { isUrlVariable } from "./upstreams.js";

/** Our hooks add a line to this file for each port on which a process of the agent listens. */
export const PORTS_FILE = "ports";

interface ProxyAddress {
  /** The host has the form `127.0.0.1:PORT`. */
  host: string;
  folder: string;
  /** Clients are to reach these hosts, some of which have a port, without the proxy. */
  direct: readonly string[];
}

/**
 * Writes the certificates into the proxy's folder, and returns the variables. The user's own proxy and its exceptions are
 * replaced here, and `Network` obeys them in the agent's place.
 */
export function proxyVariables(context: TransportContext, { host, folder, direct }: ProxyAddress): Environment {
  const { env, cwd, settings } = context;
  const { certificate } = certificateAuthority();
  const written = (name: string, roots: string): string => {
    writeFileSync(join(folder, name), certificate + roots);
    return join(folder, name);
  };
  const all = (names: readonly string[], value: string): Environment =>
    Object.fromEntries(names.map((name) => [name, value]));
  return {
    // Some clients read only the upper case, and some only the lower.
    ...all(["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"], `http://${host}`),
    ...all(["NO_PROXY", "no_proxy"], direct.join()),
    ...all(BUNDLE_VARIABLES, written("all-roots.pem", allRoots(env, cwd))),
    ...all(EXTRA_ROOT_VARIABLES, written("extra-roots.pem", extraRoots(env, cwd))),
    ...hookVariables(env, {
      proxy_port: Number(host.split(":")[1]),
      certificate_file: written("authority.pem", ""),
      ports_file: join(folder, PORTS_FILE),
      direct,
      redirected: redirectedUrls(env, settings.capture?.upstreams ?? {}),
    }),
  };
}

function redirectedUrls(env: Environment, configured: Record<string, string>): Record<string, string> {
  const names = Object.keys(env).filter((name) => isUrlVariable(name) || Object.hasOwn(configured, name));
  return Object.fromEntries(names.map((name) => [name, env[name] ?? ""]));
}
