import * as z from "zod";

const names = z.array(z.string());

export const packListSchema = z.object({
  kind: z.literal("agentdiff_packs"),
  schema_version: z.string(),
  packs: z.array(
    z.object({
      name: z.string(),
      package: z.string(),
      version: z.string().nullable(),
      description: z.string(),
      scenarios: names,
      expectations: names,
      adapters: names,
    }),
  ),
  unused: names.describe("Dependencies that are packs, and that the config does not name."),
});

export type PackList = z.infer<typeof packListSchema>;
