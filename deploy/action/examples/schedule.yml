# Each hour, lands what was waiting and forwards what was missed; each day, sweeps the pins.
# Put it in .github/workflows/ on the default branch.
name: Catch up

on:
  schedule:
    - cron: "17 * * * *"
    - cron: "43 4 * * *"
  workflow_dispatch:
    inputs:
      dry-run:
        description: Show the plan and change nothing
        type: boolean
        default: true

permissions:
  contents: write
  pull-requests: write
  issues: write # a sweep's dashboard
  checks: read
  statuses: read
  actions: read

concurrency: mergebot-${{ github.event.schedule || 'by-hand' }}

jobs:
  catch-up:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # OWNER is whoever holds your copy of mergebot, and COMMIT the full id of one of its commits.
      - uses: OWNER/mergebot/deploy/action@COMMIT
        with:
          command: ${{ github.event.schedule == '43 4 * * *' && 'sweep' || 'forward' }}
          dry-run: ${{ inputs.dry-run || false }}
          token: ${{ secrets.MERGEBOT_TOKEN || github.token }}
