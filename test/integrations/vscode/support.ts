import { locateCli } from "../../../integrations/vscode/src/core/locate.js";
import { Project } from "../../../integrations/vscode/src/core/project.js";
import { BUILT_CLI, KEY } from "../../support/capture.js";
import { shop } from "../../support/shop.js";

export const builtCli = (env = {}) => locateCli(".", BUILT_CLI, { PATH: process.env.PATH, ...env });

/** Opens the shop as a project of the extension. `setup` stands for the editor's settings. */
export async function openShop(config, options) {
  const made = await shop(config, options);
  const setup = { cli: builtCli({ OPENAI_BASE_URL: `${made.model.url}/v1`, OPENAI_API_KEY: KEY }) };
  const project = new Project(process.cwd(), () => setup);
  return { ...made, setup, project };
}
