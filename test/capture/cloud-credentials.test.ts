// A cloud's clients fetch their credentials before the agent's own requests, and a replay must do without them.
import { expect, test } from "vitest";
import { agent, chatModel, everythingWritten, record, replay, server } from "../support/capture.js";
import { inFolder } from "../support/cli.js";

test("a container's credentials are known by their variable, so a replay need not fetch them", async () => {
  const [model, service] = [await chatModel("Hi."), await server(() => ({ AccessKeyId: "SECRET1a" }))];
  const main = `if (env.AWS_CONTAINER_CREDENTIALS_FULL_URI) await fetch(env.AWS_CONTAINER_CREDENTIALS_FULL_URI); await ask("Hi");`;
  inFolder({ "agent.mjs": agent(main) });
  await record({ ...model.env, AWS_CONTAINER_CREDENTIALS_FULL_URI: `${service.url}/role/billing` });
  expect(service.requests).toHaveLength(1);
  expect(everythingWritten()).not.toMatch(/SECRET/);
  expect(await replay()).toMatchObject({ passed: true });
});

test("the project that a metadata service names is kept, since it is part of later URLs", async () => {
  const [model, api] = [await chatModel("Hi."), await server((_, response) => void response.end("shop-prod-4711"))];
  const main = `const project = await (await fetch("${api.url}/computeMetadata/v1/project/project-id")).text();
    await post("${api.url}/v1/projects/" + encodeURIComponent(project), {}); await ask("Hi");`;
  inFolder({ "agent.mjs": agent(main) });
  await record(model.env);
  expect(await replay()).toMatchObject({ passed: true });
  expect(api.requests).toHaveLength(2);
});
