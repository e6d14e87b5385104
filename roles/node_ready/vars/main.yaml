node_declared_labels: "{{ default node_labels (dict) true }}"
node_declared_taints: '{{ map (default node_taints (list) true) "regex_replace" "=:" ":" }}'

node_present_labels: "{{ default node_record.labels (dict) }}"
node_present_taints: "{{ default node_record.taints (list) }}"

# Two annotations on the node name the labels and taints that are tsplay's.
node_recorded: "{{ default node_record.declared (dict) }}"
node_recorded_labels: >-
  {{ expr "node_recorded.get('tsplay/labels', '').split()" }}
node_recorded_taints: >-
  {{ expr "node_recorded.get('tsplay/taints', '').split()" }}

node_dropped_taints: "{{ intersect (difference node_recorded_taints node_declared_taints) node_present_taints }}"
node_missing_taints: "{{ difference node_declared_taints node_present_taints }}"
node_needs_patch: >-
  {{ expr "node_declared_labels | dict2items | difference(node_present_labels | dict2items) | length > 0
           or node_declared_labels | sort != node_recorded_labels or node_declared_taints | sort != node_recorded_taints" }}
# In a merge patch, null deletes.
node_patch:
  metadata:
    labels: >-
      {{ expr "dict(node_recorded_labels | product([none])) | combine(node_declared_labels)" }}
    annotations:
      tsplay/labels: >-
        {{ expr "node_declared_labels | sort | join(' ') or none" }}
      tsplay/taints: >-
        {{ expr "node_declared_taints | sort | join(' ') or none" }}
