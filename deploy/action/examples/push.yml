# Forwards a version branch whenever it is pushed to. Put it in .github/workflows/ on every live version branch.
name: Forward

on:
  push:
    branches: ["branch-*", "release/**"]

permissions:
  contents: write
  pull-requests: write
  checks: read
  statuses: read
  actions: read

# A group for each branch: a group keeps only its newest waiting run, and one branch's must not displace another's.
concurrency: mergebot-${{ github.ref }}

jobs:
  forward:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # OWNER is whoever holds your copy of mergebot, and COMMIT the full id of one of its commits.
      - uses: OWNER/mergebot/deploy/action@COMMIT
        with:
          token: ${{ secrets.MERGEBOT_TOKEN || github.token }}
