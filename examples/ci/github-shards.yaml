# .github/workflows/shards.yaml: runs your own site.yaml from four runners, each on about a quarter of the hosts.
name: Site

on:
  workflow_dispatch:

permissions:
  contents: read

concurrency: site

jobs:
  site:
    runs-on: self-hosted
    strategy:
      # One shard's failure must not cut the others off half way.
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - name: Run one shard
        env:
          SSH_KEY: ${{ secrets.SSH_KEY }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          (umask 077 && printf '%s\n' "$SSH_KEY" >"$RUNNER_TEMP/key")
          node_modules/.bin/tsplay run site.yaml --shard "$SHARD" \
            --private-key "$RUNNER_TEMP/key" --ssh-common-args "-o UserKnownHostsFile=known_hosts"
