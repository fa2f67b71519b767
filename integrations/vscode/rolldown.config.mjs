/** The .vsix includes no third-party licence, so this plugin fails the build if third-party code would be bundled. */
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
  // The HTML reporters share files with the terminal reporter, whose dependencies must be left out of the bundle.
  treeshake: { moduleSideEffects: false },
  plugins: [ownCodeOnly],
  output: { format: "cjs", file: "dist/extension.cjs" },
};
