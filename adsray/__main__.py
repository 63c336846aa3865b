import sys

from adsray.cli import main

sys.exit(main())
