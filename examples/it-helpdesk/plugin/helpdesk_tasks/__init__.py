"""The help desk's AxonX Tasks."""
