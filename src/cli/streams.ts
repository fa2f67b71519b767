import { fstatSync, writeFileSync } from "node:fs";
import { Writable } from "node:stream";
import type { Io } from "./io.js";

/** A failed write must not end the program, since Node's exit code for that is a regression's. `print` hears of it. */
export function outputStreams(): Pick<Io, "stdout" | "stderr"> {
  const ignore = (): void => {};
  const stdout = fstatSync(1).isFile() ? toFile(1) : process.stdout;
  return { stdout: stdout.on("error", ignore), stderr: process.stderr.on("error", ignore) };
}

/** Node's own stream takes a full disk's short count for success. */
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
