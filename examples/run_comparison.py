"""`knowfuse compare` as a script, for `accelerate launch`. It takes the same flags, or the same YAML file."""

import sys

from knowfuse.cli import main

if __name__ == "__main__":
    sys.exit(main(["compare", *sys.argv[1:]]))
