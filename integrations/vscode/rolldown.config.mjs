/** The .vsix carries no licence but ours, so it may carry no code but ours. */
const ownCodeOnly = {
  name: "own-code-only",
  renderChunk(_, { modules }) {
    const foreign = Object.keys(modules).find((id) => id.includes("node_modules") && modules[id].renderedLength);
    if (foreign) this.error(`${foreign} would be bundled without its licence.`);
  },
};

export default {
  input: "src/extension.ts",
  platform: "node",
  external: ["vscode"],
  resolve: { mainFields: ["module", "main"] },
  // The HTML reporters share files with the terminal's, whose dependencies are of no use here.
  treeshake: { moduleSideEffects: false },
  plugins: [ownCodeOnly],
  output: { format: "cjs", file: "dist/extension.cjs" },
};
