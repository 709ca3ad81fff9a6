"""A seeded soak: people talk to a real bot process while everything around it fails, and the damage is counted."""
