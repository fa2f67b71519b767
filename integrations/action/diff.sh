#!/usr/bin/env bash
# Turns the action's inputs into flags. Each input stays one argument, whatever characters it holds.
set -euo pipefail

fail() {
  echo "error: $1" >&2
  exit 2
}

# The runner does not enforce "required".
[[ -n $BASELINE && -n $CANDIDATE ]] || fail "Give both baseline and candidate."
[[ $CANDIDATE == -* ]] && CANDIDATE="./$CANDIDATE"

flags=(--format=markdown "--baseline=$BASELINE")
add() { [ -z "$2" ] || flags+=("--$1=$2"); }
add adapter "$ADAPTER"
add max-divergence "$MAX_DIVERGENCE"
add max-loops "$MAX_LOOPS"
add max-cost-delta "$MAX_COST_DELTA"
add baseline-config "$BASELINE_CONFIG"
add base-ref "$BASE_REF"
add pr "$PR"
# A workflow may use the action for several baselines, and each has a comment of its own.
add pr-key "${PR:+$BASELINE}"
case $UPDATE_BASELINE in
  true | True | TRUE) flags+=(--update-baseline) ;;
  false | False | FALSE | "") ;;
  *) fail "update-baseline must be true or false." ;;
esac

exec node "$CLI" diff "${flags[@]}" "$CANDIDATE"
