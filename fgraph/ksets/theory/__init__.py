"""What no policy can do, and which mistake profiles some policy can."""
