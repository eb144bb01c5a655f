"""Many solves or many runs in one call, here or on any executor. docs/sweeps.md is the manual."""
