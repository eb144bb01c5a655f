"""The best fixed choice in hindsight."""
