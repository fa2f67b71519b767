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

/** A process that runs already gets these for each run, in place of variables. */
export interface AttachSettings extends HookSettings {
  /** This file holds the proxy's certificate with all other roots. */
  roots_file: string;
  /** Wrapped functions post their calls here. */
  sdk_url: string;
  /** The cassette answers for these ports of this machine, even if nothing listens there. Null stands for all ports. */
  replayed_ports: number[] | null;
}
