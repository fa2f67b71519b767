// A model plays the user. agentdiff calls it by itself, past the recorder, so its calls are never the agent's.

import type { DialogueTurn } from "../../core/dialogue.js";
import { digestOf } from "../../core/digest.js";
import { UserError } from "../../core/errors.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import { Redactor } from "../../core/redaction/redactor.js";
import { DEFAULT_MAX_TURNS, type SimulatedUser } from "../../core/schemas/conversation.js";
import type { Launch } from "../../project/config/launch.js";
import type { ChatEndpoint, ChatMessage } from "../chat-endpoint.js";
import type { RunEnvironment } from "../run-environment.js";

const DEFAULT_MODEL = "gpt-4o-mini";
const DEFAULT_STOP = "###STOP###";
const ROLE = { name: "simulated user", keyPrefix: "user." };

/** Gives a digest of the task that the user has. Which model plays the user is no part of that. */
export function userIdOf({ instructions, max_turns = DEFAULT_MAX_TURNS }: SimulatedUser): string {
  return digestOf([instructions, max_turns]);
}

export class Simulator {
  /** This is lowered once the user has said its last words. */
  maxTurns: number;
  private endpoint?: ChatEndpoint;

  constructor(
    private readonly user: SimulatedUser,
    private readonly launch: Launch,
    private readonly environment: RunEnvironment,
  ) {
    this.maxTurns = user.max_turns ?? DEFAULT_MAX_TURNS;
  }

  /** Throws if the model cannot be called, as when its key is missing. Call it before any turn is paid for. */
  async connect(): Promise<ChatEndpoint> {
    const { user, launch, environment } = this;
    const { ChatEndpoint } = await import("../chat-endpoint.js");
    const { settings, interrupted } = environment;
    const env = { ...dotenvIn(launch.root ?? launch.cwd), ...environment.env, ...launch.env };
    const redactor = new Redactor(settings.redaction, env);
    this.endpoint ??= new ChatEndpoint(user, ROLE, { env, redactor, interrupted, pricing: settings.pricing });
    return this.endpoint;
  }

  /** Resolves to the user's next message, or to nothing once the user is done. It throws if `stop` aborts. */
  async nextMessage(turns: readonly DialogueTurn[], stop: AbortSignal): Promise<string | undefined> {
    const { model = DEFAULT_MODEL, stop: stopWord = DEFAULT_STOP } = this.user;
    const endpoint = await this.connect();
    const reply = await endpoint.ask(model, messagesFor(this.user.instructions, stopWord, turns), stop);
    this.environment.onUserCall?.(this.launch, reply.cost);
    // Words that come with the stop word may be the consent that the agent waits for, so they are still sent.
    const [message, isLast] = [reply.text.split(stopWord)[0]!.trim(), reply.text.includes(stopWord)];
    if (isLast) this.maxTurns = turns.length + 1;
    if (isLast ? /[\p{L}\p{N}]/u.test(message) : message) return message;
    if (!isLast)
      throw new UserError(`The simulated user's model, ${model}, answered with no text. Choose another in user.model.`);
    if (!turns.length)
      throw new UserError(
        "The simulated user stopped before its first message. Give the scenario an input to open with.",
      );
    return undefined;
  }
}

/** The roles are swapped: the model writes the user's messages, and reads the agent's replies as its own user's. */
function messagesFor(instructions: string, stopWord: string, turns: readonly DialogueTurn[]): ChatMessage[] {
  const rules = [
    "You play a person who is chatting with an assistant. This is who you are, and what you want:",
    instructions,
    "Write only your next message, and keep it short. Give a detail when you are asked for it, and invent none.",
    `When you have what you came for, or plainly cannot get it, write ${stopWord} and nothing else.`,
  ];
  return [
    { role: "system", content: rules.join("\n\n") },
    // Many servers require that a conversation opens with their user.
    { role: "user", content: "Hello. How can I help?" },
    ...turns.flatMap(({ user, reply }): ChatMessage[] => [
      { role: "assistant", content: user },
      { role: "user", content: reply?.trim() || "(no reply)" },
    ]),
  ];
}
