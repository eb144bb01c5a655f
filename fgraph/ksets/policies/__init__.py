"""The rules that choose k of N items."""
