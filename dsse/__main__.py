import sys

from dsse._cli import main

sys.exit(main())
