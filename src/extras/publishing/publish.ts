// Turns a result file into a publication, which can be shared and verified.

import type { KeyObject } from "node:crypto";
import * as z from "zod";
import { objectOf } from "../../adapters/fields.js";
import { loadDocument, namedScenario, parseRuns } from "../../adapters/load.js";
import { redactAndPrice } from "../../adapters/redact-and-price.js";
import type { Environment } from "../../core/environment.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import { type Json, type JsonObject, parseJson, stringifyJson } from "../../core/json.js";
import type { Settings } from "../../core/schemas/settings.js";
import { PUBLICATION_KIND, RESULTS_KIND } from "../../core/schemas/stored-run.js";
import { validate } from "../../core/validate.js";
import { PACKAGE_VERSION, PUBLICATION_VERSION } from "../../core/versions.js";
import { writeWithinSizeLimit } from "../../project/store/baselines.js";
import { openStore } from "../../project/store/recordings.js";
import { renderJson } from "../../reporters/json.js";
import { createAnonymiser, privateHosts } from "./anonymity.js";
import { figuresOf } from "./figures.js";
import { publicationPath } from "./registry.js";
import type { Publication } from "./schema.js";
import { hashOfContent, publicKeyOf, signatureOf } from "./signing.js";

const resultsSchema = z.object({
  recorded_at: z.string(),
  scenarios: z.array(z.object({ name: z.string(), threshold: z.number().min(0).max(1) })),
});

interface Publisher {
  agent: string;
  version: string | undefined;
  key: KeyObject | undefined;
  settings: Settings;
  env: Environment;
}

/** Publishes the result file at `path`, and returns the new path. Give `store` if the registry lies inside it. */
export async function publishFile(
  path: string,
  publisher: Publisher,
  registry: string,
  store: string | undefined,
): Promise<string> {
  const { data } = await loadDocument(path);
  const publication = withErrorPlace(path, () => publicationOf(data as Json, publisher));
  const file = publicationPath(registry, publication);
  if (store !== undefined) await openStore(store);
  await writeWithinSizeLimit(file, [...renderJson(publication)]);
  return file;
}

/** Publishing the same results again gives the same file. */
function publicationOf(results: Json, { agent, version, key, settings, env }: Publisher): Publication {
  if (objectOf(results).kind !== RESULTS_KIND)
    throw new UserError('it is not a result file. Make one with "agentdiff run --out results.json".');
  const file = parseRuns(results, {});
  const { recorded_at, scenarios } = validate(resultsSchema, results);
  const anonymise = createAnonymiser(privateHosts(settings, env));
  const published = scenarios.map(({ name, threshold }) => ({
    name,
    threshold,
    runs: redactAndPrice(namedScenario(file, name).runs, settings, env).map(anonymise),
  }));
  const { suite, each } = figuresOf(published);
  const content = {
    public_key: key && publicKeyOf(key),
    agent,
    agent_version: version ?? null,
    recorded_at,
    generator: `agentdiff/${PACKAGE_VERSION}`,
    figures: suite,
    scenarios: published.map(({ runs, ...rest }, i) => ({ ...rest, figures: each[i]!, runs })),
  };
  const head = { kind: PUBLICATION_KIND, schema_version: PUBLICATION_VERSION } as const;
  const sha256 = hashOfContent(parseJson(stringifyJson({ ...head, ...content })) as JsonObject);
  return { ...head, sha256, signature: key && signatureOf(sha256, key), ...content };
}
