"""Fails each step of a job in turn, and compares what is left with an undisturbed run. See docs/faults.md."""
