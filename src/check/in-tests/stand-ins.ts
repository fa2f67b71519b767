// A client that is built as its module loads demands a key then, before any test has begun.
import { readFileSync } from "node:fs";
import * as z from "zod";
import { parseDocument } from "../../adapters/document.js";
import { missingKeys, standInsFor } from "../../capture/environment.js";
import { PROVIDERS } from "../../capture/transports/http/upstreams.js";
import type { Environment } from "../../core/environment.js";
import { envFilesFor } from "../../core/redaction/env-files.js";
import { STAND_IN_KEY } from "../../core/redaction/known-secrets.js";
import { allTrafficSchema, type Cassette } from "../../core/schemas/cassette.js";
import type { Update } from "../assertions/trajectory.js";
import { cassettesOf } from "./files.js";

const needsSchema = z.object({ key_variables: z.array(z.string()), all_traffic: allTrafficSchema });

/** Gives a value for each variable that the cassettes of a test file need, and that is not set. */
export function standInsOfFile(testFile: string, cwd: string, env: Environment, update: Update): Environment {
  const cassettes = cassettesOf(testFile).flatMap(needsIn);
  const given = cassettes.length ? realVariables(cwd, env) : {};
  const entries = cassettes.flatMap((cassette) => {
    const missing = missingKeys(cassette, given);
    return Object.entries(standInsFor({ cassette, liveOnMiss: false }, given)).filter(([name]) => {
      // A stand-in would keep a live run from finding credentials elsewhere, as in a profile of AWS.
      if (update === "all") return missing.includes(name);
      // A provider's real URL could hide a gateway's that the code sets by default, and so get the gateway's key.
      const provider = PROVIDERS.find(({ variables }) => variables.includes(name));
      return !provider || (!provider.defaultUrl && missing.length > 0);
    });
  });
  return Object.fromEntries(entries);
}

/** Names the keys without which a test with this cassette cannot go live. */
export function keysLacking(cassette: Cassette, cwd: string, env: Environment): string[] {
  const given = realVariables(cwd, env);
  const needed = Object.keys(standInsFor({ cassette, liveOnMiss: false }, given));
  return [...new Set([...missingKeys(cassette, given), ...needed.filter((name) => isStandIn(env[name]))])];
}

export function isStandIn(value: string | undefined): boolean {
  return Boolean(value?.includes(STAND_IN_KEY));
}

/** The agent may load an env file later, and a stand-in would then hide the real key in it. */
export function realVariables(cwd: string, env: Environment): Environment {
  const entries = [env, ...envFilesFor(cwd)].reverse().flatMap((one) => Object.entries(one));
  return Object.fromEntries(entries.filter(([, value]) => value?.trim() && !isStandIn(value)));
}

/** A cassette that cannot be read is reported by its own test. */
function needsIn(path: string): Cassette[] {
  try {
    return [needsSchema.parse(parseDocument(readFileSync(path, "utf8").trimStart()).data) as Cassette];
  } catch {
    return [];
  }
}
