// Finds which user is at the other end of a local connection. Linux lists every TCP socket with its owner.
import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";

/** A client may reach 127.0.0.1 from an IPv6 socket too. */
const SOCKET_TABLES = ["/proc/net/tcp", "/proc/net/tcp6"];
const ROOT = 0;

/**
 * Returns false where the system does not say, as on macOS and Windows. Root does not count as another user, since it
 * can read the runs' files anyway.
 */
export async function isOtherUser({ remotePort, localPort }: Socket): Promise<boolean> {
  const tables = await Promise.all(SOCKET_TABLES.map((file) => readFile(file, "latin1").catch(() => "")));
  const portOf = (address = ""): number => Number.parseInt(address.split(":")[1] ?? "", 16);
  return tables
    .flatMap((table) => table.split("\n"))
    .some((row) => {
      const [, local, remote, , , , , owner] = row.trim().split(/\s+/);
      const isPeer = portOf(local) === remotePort && portOf(remote) === localPort;
      return isPeer && ![ROOT, process.geteuid?.()].includes(Number(owner));
    });
}
