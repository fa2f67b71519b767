// Matches servers against a list of hosts, as NO_PROXY and `[capture] pass_through` hold.
import { BlockList, isIP } from "node:net";

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|::1|0\.0\.0\.0)$/;
/** The groups are a `!`, the host with or without brackets, a port, and the length of a network's prefix. */
const ENTRY = /^(!?)(?:[a-z]+:\/\/)?(?:\*?\.)?(?:\[(.+)\]|([^:/]+|[\da-f:]+))(?::(\d+))?(?:\/(\d{1,3})|\/)?$/;

export interface Address {
  /** This is a name in lower case, or an IP address without brackets. */
  host: string;
  port: number;
}

export function addressOf({ hostname, port, protocol }: URL): Address {
  return { host: hostname.replace(/^\[|\]$/g, ""), port: Number(port || (protocol === "https:" ? 443 : 80)) };
}

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

/**
 * Makes a test for a list such as `["example.com", "!pay.example.com", "localhost:8080", "10.0.0.0/8"]`. A name covers
 * its subdomains, `*` covers all, and `!` makes an exception. The last entry that covers an address decides.
 */
export function hostMatcher(entries: readonly string[]): (address: Address) => boolean {
  const rules = entries.flatMap((entry) => {
    const [, not, bracketed, bare, port, prefix] = ENTRY.exec(entry.trim().toLowerCase()) ?? [];
    const name = bracketed ?? bare;
    if (!name) return [];
    const coversHost = prefix && isIP(name) ? networkMatcher(name, Number(prefix)) : nameMatcher(name);
    const covers = (address: Address): boolean => coversHost(address.host) && (!port || Number(port) === address.port);
    return { covers, isException: Boolean(not) };
  });
  return (address) => rules.findLast(({ covers }) => covers(address))?.isException === false;
}

function nameMatcher(name: string): (host: string) => boolean {
  return (host) => name === "*" || `.${host}`.endsWith(`.${name}`) || (isLoopback(name) && isLoopback(host));
}

function networkMatcher(first: string, prefix: number): (host: string) => boolean {
  const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");
  const network = new BlockList();
  network.addSubnet(first, Math.min(prefix, isIP(first) === 4 ? 32 : 128), familyOf(first));
  return (host) => isIP(host) > 0 && network.check(host, familyOf(host));
}
