// Verifies a publication. Its hash shows that it is unchanged, and its signature shows who made it. Its figures are
// checked by computing them again from its runs.
import type { KeyObject } from "node:crypto";
import { visit } from "jsonc-parser";
import * as z from "zod";
import { parseDocument } from "../../adapters/document.js";
import { objectOf } from "../../adapters/fields.js";
import { namedScenario, parseRuns } from "../../adapters/load.js";
import { counted, showValue } from "../../core/display.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import { formatPath, isObject, type Json, type JsonObject, type JsonPath } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { PUBLICATION_KIND } from "../../core/schemas/stored-run.js";
import { validate } from "../../core/validate.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { readText } from "../../project/store/read.js";
import { figuresOf } from "./figures.js";
import { publicationSchema, type Verification } from "./schema.js";
import { fingerprintOf, hashOfContent, isSignedBy, publicKeyOf } from "./signing.js";

/** Figures may differ by this share, since versions of Node differ in the last digit of some functions. */
const TOLERANCE = 1e-9;
/** A publication nests each payload some levels down, and those levels do not count towards the limit on depth. */
const LEVELS_ABOVE_PAYLOADS = 10;

/**
 * This schema accepts any figures. They are compared later, so an edited figure fails the verification instead of being
 * reported as bad input.
 */
const uncheckedFiguresSchema = publicationSchema.extend({
  figures: z.custom<Json>(),
  scenarios: z.array(
    publicationSchema.shape.scenarios.element.extend({ figures: z.custom<Json>(), runs: z.array(z.unknown()).min(1) }),
  ),
});

type StatedPublication = z.infer<typeof uncheckedFiguresSchema>;
type Check = Verification["checks"][number];

/** If `trusted` is given, the file passes only when that key has signed it. */
export function verifyFile(path: string, trusted: KeyObject | undefined): Verification {
  const text = readText(path);
  return withErrorPlace(path, () => verifyText(path, text, trusted));
}

function verifyText(file: string, text: string, trusted: KeyObject | undefined): Verification {
  const { data } = parseDocument(text);
  if (objectOf(data).kind !== PUBLICATION_KIND)
    throw new UserError('it is not a published result. Name a file that "agentdiff publish" wrote.');
  const problem = jsonProblem(data, -LEVELS_ABOVE_PAYLOADS);
  if (problem) throw new UserError(`it ${problem}.`);
  rejectDuplicateKeys(text);
  const stored = parseRuns(data, {});
  const publication = validate(uncheckedFiguresSchema, data);
  const { suite, each } = figuresOf(
    publication.scenarios.map((one) => ({ ...one, runs: namedScenario(stored, one.name).runs })),
  );
  const sha256 = hashOfContent(data as JsonObject);
  const { public_key, signature } = publication;
  const signer =
    public_key && signature && isSignedBy(public_key, sha256, signature) ? fingerprintOf(public_key) : null;
  const mismatches = [
    ...differences(publication.figures, suite as Json, ["figures"]),
    ...each.flatMap((figures, i) =>
      differences(publication.scenarios[i]!.figures, figures as Json, ["scenarios", i, "figures"]),
    ),
  ];
  const checks: Check[] = [
    publication.sha256 === sha256
      ? { name: "hash", passed: true, message: "The content has the hash that it states." }
      : {
          name: "hash",
          passed: false,
          message: "The content does not have the hash that it states, so it was changed.",
        },
    { name: "signature", ...signatureCheck(publication, signer, trusted) },
    mismatches.length
      ? {
          name: "figures",
          passed: false,
          message: `${mismatches[0]}${mismatches.length > 1 ? `, and ${mismatches.length - 1} more differ` : ""}.`,
        }
      : { name: "figures", passed: true, message: `They follow from the ${counted(suite.runs, "run")} in the file.` },
  ];
  const failed = checks.filter(({ passed }) => !passed).map(({ name }) => name);
  return {
    kind: "agentdiff_verification",
    schema_version: REPORT_VERSION,
    status: failed.length ? "fail" : "pass",
    passed: !failed.length,
    summary: failed.length
      ? `The file fails on its ${failed.join(" and ")}.`
      : "The file is whole, and its figures hold.",
    file,
    sha256,
    signer,
    checks,
    agent: publication.agent,
    agent_version: publication.agent_version,
    figures: suite,
  };
}

/**
 * If a key appears twice, the hash covers its last value, but a person or another parser may read the first. RFC 8785
 * forbids duplicate keys.
 */
function rejectDuplicateKeys(text: string): void {
  const open: Set<string>[] = [];
  visit(text, {
    onObjectBegin: () => void open.push(new Set()),
    onObjectEnd: () => void open.pop(),
    onObjectProperty(key, _offset, _length, line) {
      const keys = open.at(-1)!;
      if (keys.size === keys.add(key).size)
        throw new UserError(`line ${line + 1}: the key ${showValue(key)} is there twice, so the file was changed.`);
    },
  });
}

function signatureCheck(
  { public_key, signature }: StatedPublication,
  signer: string | null,
  trusted: KeyObject | undefined,
): Omit<Check, "name"> {
  if (public_key === undefined && signature === undefined)
    return { passed: !trusted, message: "It is not signed, so anybody could have made it." };
  if (!signer) return { passed: false, message: "The signature is not that of this content and key." };
  const by = `It is signed by the key ${signer.slice(0, 16)}`;
  if (!trusted) return { passed: true, message: `${by}. To check whose that is, give their public key with --key.` };
  const isTrusted = fingerprintOf(publicKeyOf(trusted)) === signer;
  return { passed: isTrusted, message: `${by}, which is ${isTrusted ? "" : "not "}the one that you gave.` };
}

/** A later format may add figures, so only those that this version computes are compared. */
function differences(stated: Json | undefined, actual: Json, path: JsonPath): string[] {
  if (isObject(actual) && isObject(stated))
    return Object.entries(actual).flatMap(([key, value]) => differences(stated[key], value, [...path, key]));
  if (Array.isArray(actual) && Array.isArray(stated) && actual.length === stated.length)
    return actual.flatMap((value, i) => differences(stated[i], value, [...path, i]));
  const isNear =
    typeof stated === "number" &&
    typeof actual === "number" &&
    Math.abs(stated - actual) <= TOLERANCE * Math.abs(actual) + Number.EPSILON;
  return isNear || stated === actual
    ? []
    : [`${formatPath(path)} is ${showValue(stated)}, but the runs give ${showValue(actual)}`];
}
