import sys

from tftrun.cli.main import main

sys.exit(main())
