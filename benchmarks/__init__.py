"""What `make bench` measures. docs/performance.md has the figures, and each module's docstring gives its method."""
