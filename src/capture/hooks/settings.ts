/** This variable holds the hooks' settings as JSON. Without it, a hook does nothing. */
export const HOOKS_VARIABLE = "AGENTDIFF_HOOKS";

export interface HookSettings {
  /** The forward proxy listens on this port of 127.0.0.1. */
  proxy_port: number;
  /** This file holds the certificate of the proxy's authority, in PEM. */
  certificate_file: string;
  /** A process appends a line to this file for each port on which it listens. */
  ports_file: string;
  /** A connection to one of these, each `HOST` or `HOST:PORT`, is made without the proxy. */
  direct: readonly string[];
  /** These variables lead to the recorder, and each is listed with the URL that it held before. */
  redirected: Record<string, string>;
}
