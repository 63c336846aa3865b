"""The command that shows the whole pipeline."""

from adsray.cli.command import OUT, Command, show


def demo(out: str = "adsray-demo") -> int:
    """Run the whole pipeline on a few made-up ads."""
    from adsray.demo.tour import run_demo

    show(run_demo(out))
    return 0


COMMANDS = [Command(demo, optional=[OUT])]
