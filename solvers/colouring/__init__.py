"""Splitting rounds into independent sets, whole or fractional, and the regret that shared coins force."""
