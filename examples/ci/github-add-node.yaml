# .github/workflows/add-node.yaml: lints a pull request, and adds nodes once the inventory is merged.
name: Add nodes

on:
  pull_request:
  push:
    branches: [main]
    paths: [inventory.yaml, "group_vars/**", "host_vars/**"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - run: node_modules/.bin/tsplay lint playbooks/add-node.yaml --output github

  add-node:
    if: github.event_name != 'pull_request'
    needs: lint
    # A runner that can reach the hosts.
    runs-on: self-hosted
    environment: production
    concurrency: cluster
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - name: Add the nodes
        env:
          SSH_KEY: ${{ secrets.SSH_KEY }}
        run: |
          (umask 077 && printf '%s\n' "$SSH_KEY" >"$RUNNER_TEMP/key")
          node_modules/.bin/tsplay run playbooks/add-node.yaml --diff --report report.html \
            --private-key "$RUNNER_TEMP/key" --ssh-common-args "-o UserKnownHostsFile=known_hosts"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report.html
