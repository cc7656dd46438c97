"""`python -m gym_dp`, the same as `gym-dp`."""

import sys

from gym_dp.cli import main

if __name__ == "__main__":
    sys.exit(main())
