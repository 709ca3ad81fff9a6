"""Tasks that run inside AxonX, which imports them whenever it lists Tasks. They use nothing else of the bot."""
