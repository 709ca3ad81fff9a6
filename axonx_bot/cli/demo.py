"""`axonx-bot demo`."""

import click


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The page's port. Default: any free one.")
@click.option("--real-model", is_flag=True, help="Use the model in CLAUDE_CODE_*, from .env or the environment.")
def demo(port: int, real_model: bool) -> None:
    """Try the bot in a browser, with no Slack account and no key."""

    def announce(url: str) -> None:
        click.echo(f"\nOpen {url}\n\nCtrl-C stops the demo and deletes its workspace.")

    click.echo("Starting a scratch AxonX and the bot…")
    try:
        from axonx_bot.sandbox.demo import run_demo

        run_demo(port, real_model, announce)
    except KeyboardInterrupt:
        click.echo("\nStopped.")
