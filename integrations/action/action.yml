name: agentdiff
description: Judge an agent's new runs against a baseline, and report on the pull request.

# No limit has a default, so the limits in agentdiff.toml and the learned rules apply.
inputs:
  baseline:
    description: A trace, an envelope, or a folder of them.
    required: true
  candidate:
    description: The same, after the change.
    required: true
  package:
    description: A pinned source of agentdiff. By default it is the one that this action came with.
  adapter:
    description: The trace format. By default it is detected.
  max-divergence:
    description: The share of steps that may differ, 0 to 1.
  max-loops:
    description: Stagnant sequences and parent cycles allowed.
  max-cost-delta:
    description: How far cost may rise, in percent.
  update-baseline:
    description: With true, runs that pass are added to the baseline's file. The action commits nothing.
    default: "false"
  pr:
    description: The pull request to keep a comment on.
  baseline-config:
    description: A config whose differences from the present one are reported.
  base-ref:
    description: A commit whose differences in settings and baselines are reported.
  github-token:
    description: For the comment.
    default: ${{ github.token }}
  working-directory:
    description: Where the paths start, and agentdiff.toml is looked for.
    default: .

runs:
  using: composite
  steps:
    - name: Install agentdiff
      id: install
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PACKAGE: ${{ inputs.package }}
      run: bash "$GITHUB_ACTION_PATH/install.sh"
    - name: Judge the runs
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        CLI: ${{ steps.install.outputs.cli }}
        BASELINE: ${{ inputs.baseline }}
        CANDIDATE: ${{ inputs.candidate }}
        ADAPTER: ${{ inputs.adapter }}
        MAX_DIVERGENCE: ${{ inputs.max-divergence }}
        MAX_LOOPS: ${{ inputs.max-loops }}
        MAX_COST_DELTA: ${{ inputs.max-cost-delta }}
        UPDATE_BASELINE: ${{ inputs.update-baseline }}
        PR: ${{ inputs.pr }}
        BASELINE_CONFIG: ${{ inputs.baseline-config }}
        BASE_REF: ${{ inputs.base-ref }}
        AGENTDIFF_GITHUB_TOKEN: ${{ inputs.github-token }}
      run: bash "$GITHUB_ACTION_PATH/diff.sh"
