"""`python -m xnavdp`, which is how `torchrun -m` starts it."""

import sys

from xnavdp.cli import main

if __name__ == "__main__":
    sys.exit(main())
