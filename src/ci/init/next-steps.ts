// Words what the user should do after `init`.

import { CONFIG_NAME } from "../../project/config/find.js";
import { localShellWord } from "../../reporters/safe-text.js";
import { EXAMPLE_FOLDER } from "./config.js";
import type { InitOptions, Scaffold } from "./scaffold.js";
import { missingKeys } from "./service-table.js";
import type { Survey } from "./survey/survey.js";

/** `agentdiff` is the command by which the user starts it. */
export function nextSteps(
  { example, command }: InitOptions,
  { detection, found }: Scaffold,
  keepsConfig: boolean,
  agentdiff: string,
): string[] {
  const { command: guess, keys, knowsProvider, language, python } = detection;
  // A function is called by the Python on the PATH, so it needs the project's environment around it.
  const environment = found.agent && language === "Python" ? (/^.* run /.exec(python?.runner ?? "")?.[0] ?? "") : "";
  const record = `Next, record the baseline:  ${environment}${agentdiff} record`;
  if (example) {
    return [
      record,
      `Then break the agent:       echo "Give amounts in cents." >> ${EXAMPLE_FOLDER}/prompt.txt`,
      `And see it blocked:         ${agentdiff} check`,
    ];
  }
  const offers = offersOf(found, agentdiff);
  return [
    ...(command || keepsConfig ? [] : scenarioSteps(found, guess)),
    record,
    `Then commit it all, and give the repository your model's key as a secret: ${keys.join(" or ")}.`,
    ...(knowsProvider ? [] : ["If it has another name, put that into both jobs of the workflow."]),
    ...(offers.length ? ["", ...offers] : []),
  ];
}

function scenarioSteps(
  { service, agent, cases, casesAdvice, innerService }: Survey,
  guess: string | undefined,
): string[] {
  const correct = `If that is wrong, change it in ${CONFIG_NAME}.`;
  const hasCases = cases && !casesAdvice;
  const tasks = hasCases ? [`Each row of ${cases.path} is a scenario.`] : [];
  const turns = hasCases ? tasks : ["Its turns are only a sample. Replace them with what a real user says."];
  if (service) {
    const { framework, entry, route } = service;
    const missing = missingKeys(service);
    const first = missing.length
      ? `The ${framework.name} service in ${entry} does not show its ${missing.join(" or its ")}, so complete [service] in ${CONFIG_NAME}.`
      : `The scenario starts the ${framework.name} service in ${entry}, and posts to ${route.path}. ${correct}`;
    return [first, ...turns];
  }
  if (agent) return [`The scenario calls ${agent} with the messages so far. ${correct}`, ...turns];
  if (guess) return [`The scenario runs "${guess}". ${correct}`, ...tasks];
  return [
    `Set the command that runs your agent in ${CONFIG_NAME}.`,
    ...(innerService
      ? [
          `If it is the service in ${innerService}/, which has packages of its own, delete these files and run init there.`,
        ]
      : []),
  ];
}

function offersOf({ cases, casesAdvice, trace, test }: Survey, agentdiff: string): string[] {
  const helper = test?.endsWith(".py") ? "the pytest fixture" : "the Vitest helper";
  return [
    casesAdvice && `${cases!.path} looks like a file of cases. ${CONFIG_NAME} says how to make a scenario of each row.`,
    trace &&
      `${trace} is a saved trace. To make a scenario of it:  ${agentdiff} add NAME --from ${localShellWord(trace)}`,
    test &&
      `${test} seems to call the agent. With ${helper}, such a test replays with no key: see docs/testing.md in the package.`,
  ].filter((line) => typeof line === "string");
}
