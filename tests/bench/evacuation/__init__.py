"""Lifeboat's moves beside stock Xen's, on real Xen. docs/performance.md gives the method."""
