"""Each path beside what a user would run instead. `make bench` runs it, and docs/performance.md has the method."""
