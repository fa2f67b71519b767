import * as z from "zod";
import { MAX_TURNS } from "../limits.js";
import { closedObject } from "../validate.js";
import { endpointKeys } from "./judge.js";

export const DEFAULT_MAX_TURNS = 10;

export const turnsSchema = z
  .array(z.string({ error: "must be text. Put it in quotes" }).regex(/\S/, "is empty"))
  .min(1)
  .max(MAX_TURNS);

export const simulatedUserSchema = closedObject({
  instructions: z
    .string({ error: "is required, as text" })
    .trim()
    .min(1)
    .describe("Who the user is, and what they want."),
  max_turns: z.int().min(1).max(MAX_TURNS).optional().describe("The most turns, scripted ones included."),
  stop: z.string().trim().min(1).optional().describe("The word with which the model ends the conversation."),
  ...z.object(endpointKeys).partial().shape,
});

export type SimulatedUser = z.infer<typeof simulatedUserSchema>;
