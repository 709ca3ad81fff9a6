"""The agent's tools, a file each. catalog.py finds every subclass of Tool here, so a new tool is one new file."""
