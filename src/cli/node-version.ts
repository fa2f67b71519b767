/** Why this Node will not do, if it will not. npm only warns of it, and the failures would look like our bugs. */
export function nodeProblem(version: string): string | undefined {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  if (major > 20 || (major === 20 && minor >= 19)) return undefined;
  return `agentdiff needs Node 20.19 or later, and this is ${version}. Put a newer node first on the PATH.`;
}
