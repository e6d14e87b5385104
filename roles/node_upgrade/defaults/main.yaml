# How many workers are drained and upgraded at a time.
upgrade_batch: 1
