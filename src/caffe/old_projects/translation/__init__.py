"""From an old file to code for today, line for line."""
