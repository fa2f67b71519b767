#!/usr/bin/env bash
# Finds or installs the CLI, and gives its path as the output "cli".
set -euo pipefail

home="$GITHUB_ACTION_PATH/../.."
if [ -n "$PACKAGE" ]; then
  # The registry's package named agentdiff is not this one.
  pinned='^(\.{0,2}/.*\.tgz|https://.*[0-9]\.[0-9]+\.[0-9].*\.tgz|(git\+|github:).*#[0-9a-f]{40}|@[^/]+/[^@]+@[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?)$'
  [[ $PACKAGE == *.tgz && $PACKAGE != /* && -f $PACKAGE ]] && PACKAGE="./$PACKAGE"
  if ! [[ $PACKAGE =~ $pinned ]]; then
    echo "error: package must be a tarball, a git URL with a whole commit, or @SCOPE/NAME@VERSION. Leave it out to use this action's own." >&2
    exit 2
  fi
  npm install --prefix "$RUNNER_TEMP/tools" --no-audit --no-fund "$PACKAGE"
  cli="$RUNNER_TEMP/tools/node_modules/.bin/agentdiff"
else
  # A package comes built. A checkout is built from its own lockfile.
  [ -f "$home/dist/cli.js" ] || (cd "$home" && npm ci --include=dev --ignore-scripts --no-audit --no-fund && npm run build -- --silent --no-dts)
  cli="$home/dist/cli.js"
fi
echo "cli=$cli" >> "$GITHUB_OUTPUT"
