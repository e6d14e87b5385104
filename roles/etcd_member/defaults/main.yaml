# Seconds that a member has to come back before it is rolled back.
etcd_start_timeout: 120
