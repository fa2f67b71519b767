import { fstatSync, writeFileSync } from "node:fs";
import { Writable } from "node:stream";
import type { Io } from "./io.js";

/** Stream errors are left for `print` to report. An unhandled one would exit with 1, which means a regression. */
export function outputStreams(): Pick<Io, "stdout" | "stderr"> {
  const ignore = (): void => {};
  const stdout = fstatSync(1).isFile() ? toFile(1) : process.stdout;
  return { stdout: stdout.on("error", ignore), stderr: process.stderr.on("error", ignore) };
}

/** On a full disk, Node's own stream takes a partial write for success, while `writeFileSync` throws. */
function toFile(descriptor: number): Writable {
  return new Writable({
    write(chunk, _, done) {
      try {
        writeFileSync(descriptor, chunk);
      } catch (error) {
        return done(error as Error);
      }
      done();
    },
  });
}
