"""What background work is built from: leases, fair queues, thread pools, and staff's long jobs."""
