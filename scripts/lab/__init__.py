"""Real BMC simulators, gmonds and Xen hosts for Lifeboat's tests. docs/lab.md is the guide."""
