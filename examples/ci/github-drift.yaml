# .github/workflows/drift.yaml: fails, with exit code 3, when a host differs from the inventory. Changes nothing.
name: Drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  drift:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - name: Compare the hosts with the inventory
        env:
          SSH_KEY: ${{ secrets.SSH_KEY }}
        run: |
          (umask 077 && printf '%s\n' "$SSH_KEY" >"$RUNNER_TEMP/key")
          node_modules/.bin/tsplay plan --report report.html \
            --private-key "$RUNNER_TEMP/key" --ssh-common-args "-o UserKnownHostsFile=known_hosts"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report.html
