name: mergebot
description: Merges version branches forward, or keeps their pins in line, without a server

inputs:
  command:
    description: forward or sweep
    default: forward
  branch:
    description: The branch to act on. Without it, a push forwards the pushed branch; otherwise all live ones are taken.
    default: ""
  to:
    description: Make one hop, from `branch` into this one
    default: ""
  token:
    description: The forge's token
    default: ${{ github.token }}
  dry-run:
    description: Show the plan and change nothing
    default: "false"
  fail-on-conflict:
    description: Fail even if the conflict has its pull request
    default: "false"

outputs:
  status:
    description: The gravest status among the results, or `skipped` if there are none
    value: ${{ steps.run.outputs.status }}
  url:
    description: The pull request of that result, if it has one
    value: ${{ steps.run.outputs.url }}
  results:
    description: All results, as a JSON array
    value: ${{ steps.run.outputs.results }}

# No expression stands inside a `run`: inputs reach the scripts as variables, and only the last step gets the token.
runs:
  using: composite
  steps:
    - name: Look for mergebot
      id: find
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh" find'

    - name: Restore an earlier build
      id: cache
      if: steps.find.outputs.key != ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.find.outputs.key }}
        path: ${{ steps.find.outputs.program }}

    - name: Build mergebot
      if: steps.find.outputs.key != ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh" build'

    # Saved now, since a cache that waits for the end of the job is lost when the job fails.
    - name: Keep the build
      if: steps.find.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.find.outputs.key }}
        path: ${{ steps.find.outputs.program }}

    - name: Run mergebot
      id: run
      shell: bash
      run: python3 -I "$GITHUB_ACTION_PATH/run.py"
      env:
        PROGRAM: ${{ steps.find.outputs.program }}
        GH_TOKEN: ${{ inputs.token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_TO: ${{ inputs.to }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        INPUT_FAIL_ON_CONFLICT: ${{ inputs.fail-on-conflict }}
