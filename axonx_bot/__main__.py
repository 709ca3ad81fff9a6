"""`python -m axonx_bot`."""

from axonx_bot.cli import main

main(prog_name="axonx-bot")
