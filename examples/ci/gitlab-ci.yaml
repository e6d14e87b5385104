# .gitlab-ci.yml. SSH_KEY is a protected variable of type File, and the runner must reach the hosts.
default:
  image: node:20
  before_script:
    - npm ci

.on-hosts:
  stage: deploy
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: junit.xml

lint:
  stage: test
  script:
    - node_modules/.bin/tsplay lint playbooks/add-node.yaml

add-node:
  extends: .on-hosts
  resource_group: cluster
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE == "push"
      changes: [inventory.yaml, "group_vars/**/*", "host_vars/**/*"]
  script:
    - chmod 600 "$SSH_KEY"
    - node_modules/.bin/tsplay run playbooks/add-node.yaml --diff --junit junit.xml --report report.html
      --private-key "$SSH_KEY" --ssh-common-args "-o UserKnownHostsFile=known_hosts"

# Give the project a nightly pipeline schedule. The job fails, with exit code 3, when a host differs.
drift:
  extends: .on-hosts
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - chmod 600 "$SSH_KEY"
    - node_modules/.bin/tsplay plan --junit junit.xml --report report.html
      --private-key "$SSH_KEY" --ssh-common-args "-o UserKnownHostsFile=known_hosts"

# Your own site.yaml, from four runners.
site:
  extends: .on-hosts
  parallel: 4
  rules:
    - if: $CI_PIPELINE_SOURCE == "web"
  script:
    - chmod 600 "$SSH_KEY"
    - node_modules/.bin/tsplay run site.yaml --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --junit junit.xml --report report.html
      --private-key "$SSH_KEY" --ssh-common-args "-o UserKnownHostsFile=known_hosts"
