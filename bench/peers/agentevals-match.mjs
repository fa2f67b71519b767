// agentevals has no command, so this is the least program that compares two files with it.
// usage: node agentevals-match.mjs MODE REFERENCE CANDIDATE
import { readFileSync } from "node:fs";
import { createTrajectoryMatchEvaluator } from "agentevals";

const [trajectoryMatchMode, ...files] = process.argv.slice(2);
const [referenceOutputs, outputs] = files.map((file) => JSON.parse(readFileSync(file, "utf8")));
const { score } = await createTrajectoryMatchEvaluator({ trajectoryMatchMode })({ outputs, referenceOutputs });
console.log(`match: ${score}`);
