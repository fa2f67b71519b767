/** Says why this version of Node is too old, if it is. npm only warns, and the failures would look like our bugs. */
export function nodeProblem(version: string): string | undefined {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  // The versions from 21 to 22.2 lack process.getBuiltinModule.
  const least = major <= 20 ? ([20, 19] as const) : ([22, 3] as const);
  if (major > least[0] || (major === least[0] && minor >= least[1])) return undefined;
  return `agentdiff needs Node ${least.join(".")} or later, and this is ${version}. Put a newer node first on the PATH.`;
}
