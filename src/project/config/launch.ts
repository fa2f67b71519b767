import type { Environment } from "../../core/environment.js";
import type { RequestEdit } from "../../core/request-edits.js";
import type { Agent } from "../../core/schemas/cassette.js";
import type { SimulatedUser } from "../../core/schemas/conversation.js";

/** Says which agent to run, where, and with what input. */
export interface Launch {
  agent: Agent;
  name: string;
  /** Traces name the agent by this, or by `name` if it is unset. */
  agentName?: string;
  /** If the agent is known to print its answer, an empty output is its answer, and not the model's last reply. */
  printsAnswer?: boolean;
  /** This is set if a cassette shows that the agent's model calls can be captured. */
  wasRecorded?: boolean;
  cwd: string;
  /** This is the project's folder, if it is not `cwd`. */
  root?: string;
  /** If the agent runs in a checkout, this is the top folder of the working tree that the checkout was made from. */
  workingTree?: string;
  input?: string;
  /** These are the user's scripted messages. A launch has these or an input. */
  turns?: readonly string[];
  /** A model plays this user, once the input or the scripted turns are used up. */
  user?: SimulatedUser;
  /** These variables are added to those that agentdiff itself was given, and override them. */
  env?: Environment;
  /** The timeout is in seconds. */
  timeout?: number;
  /** The proxy applies these to each model call, in order. */
  edits?: readonly RequestEdit[];
}
