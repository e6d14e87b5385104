# tsplay run playbooks/etcd.yaml -e etcd_manifest=examples/etcd-cluster.yaml
# The inventory's group "etcd" must have as many hosts as spec.size.
apiVersion: etcd.database.coreos.com/v1beta2
kind: EtcdCluster
metadata:
  name: example
spec:
  size: 3
  version: 3.5.33
  pod:
    etcdEnv:
      - name: ETCD_QUOTA_BACKEND_BYTES
        value: "8589934592"
      - name: ETCD_AUTO_COMPACTION_RETENTION
        value: 1h
      - name: NODE_NAME
        valueFrom:
          fieldRef: { fieldPath: spec.nodeName }
