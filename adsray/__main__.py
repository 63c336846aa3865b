from adsray.cli import program

program()
