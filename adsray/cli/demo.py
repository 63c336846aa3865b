"""The command that shows the whole pipeline."""

from adsray.cli.command import OUT, OVERWRITE, Command, show


def demo(out: str = "adsray-demo", overwrite: bool = False) -> int:
    """Run the whole pipeline on a few made-up ads."""
    from adsray.demo.tour import run_demo

    show(run_demo(out, overwrite))
    return 0


COMMANDS = [Command(demo, optional=[OUT, OVERWRITE])]
