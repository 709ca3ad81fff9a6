"""Puts a desk's requests to the operator's own model, through the whole bot in a scratch workspace, and judges each."""
