"""AxonX Tasks that run offline. Task workers import this package, so it imports nothing else of the bot."""
