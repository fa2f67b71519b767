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

test("a replay gets a stand-in for each variable whose secret was exchanged for a token", async () => {
  const [model, api] = [await chatModel("Hi."), await server(() => ({ access_token: "SECRET-1a" }))];
  const main = `const form = { grant_type: "client_credentials", client_secret: env.CRM_CLIENT_SECRET.trim() };
    await post("${api.url}/token", form, { authorization: "Basic " + btoa("app:" + env.APP_SECRET.trim()) }); await ask("Hi");`;
  inFolder({ "agent.mjs": agent(main) });
  await record({ ...model.env, CRM_CLIENT_SECRET: "hidden-2b-0123456789", APP_SECRET: "hidden-3c-0123456789" });
  expect(everythingWritten()).not.toMatch(/hidden-|SECRET-/);
  expect(await replay()).toMatchObject({ passed: true });
});
