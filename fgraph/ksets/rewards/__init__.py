"""What a set earns: sums, pairs, set functions and links."""
