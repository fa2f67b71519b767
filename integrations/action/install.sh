#!/usr/bin/env bash
# Finds or installs the CLI, and gives its path as the output "cli".
set -euo pipefail

home="$GITHUB_ACTION_PATH/../.."
if [ -n "$PACKAGE" ]; then
  # The package named agentdiff on npm is another project, so a bare name is refused.
  remote='^(https://.*[0-9]\.[0-9]+\.[0-9].*\.(tgz|tar\.gz)|(git\+|github:).*#[0-9a-f]{40}|@[^/]+/[^@]+@[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?)$'
  if [ -f "$PACKAGE" ]; then
    [[ $PACKAGE == /* ]] || PACKAGE="./$PACKAGE"
  elif ! [[ $PACKAGE =~ $remote ]]; then
    echo "error: package must be a tarball that is there, its URL, a git URL with a whole commit, or @SCOPE/NAME@VERSION. Leave it out to use this action's own." >&2
    exit 2
  fi
  npm install --prefix "$RUNNER_TEMP/tools" --no-audit --no-fund "$PACKAGE"
  cli="$RUNNER_TEMP/tools/node_modules/.bin/agentdiff"
else
  # A published package is already built. A checkout is built from its own lockfile.
  [ -f "$home/dist/cli.js" ] || (cd "$home" && npm ci --include=dev --ignore-scripts --no-audit --no-fund && npm run build -- --silent --no-dts)
  cli="$home/dist/cli.js"
fi
echo "cli=$cli" >> "$GITHUB_OUTPUT"
