# Runs your own site.yaml from four pods, each on about a quarter of the hosts. Needs Kubernetes 1.29 or later.
# The image holds your repository in /site, after npm ci. The secret:
#   kubectl create secret generic tsplay-ssh --from-file=key=KEY_FILE
apiVersion: batch/v1
kind: Job
metadata:
  name: site
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A failed shard is not retried, and does not stop the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      # On SIGTERM, tsplay starts nothing new and lets running tasks end.
      terminationGracePeriodSeconds: 300
      containers:
        - name: tsplay
          image: registry.example.com/site:1
          workingDir: /site
          command:
            - sh
            - -c
            # The index counts from 0, and shards from 1. Kubernetes turns $$ into $.
            - >-
              exec node_modules/.bin/tsplay run site.yaml --shard "$$((JOB_COMPLETION_INDEX + 1))/4"
              --private-key /ssh/key --ssh-common-args "-o UserKnownHostsFile=known_hosts"
          volumeMounts:
            - { name: ssh, mountPath: /ssh, readOnly: true }
      volumes:
        - name: ssh
          secret: { secretName: tsplay-ssh, defaultMode: 256 }
