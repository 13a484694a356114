"""Virtual environments that have the libraries of an existing one, and no knowfuse."""

import subprocess
from pathlib import Path

_LIBRARIES = "import sysconfig; print(sysconfig.get_path('purelib'))"


def output_of(*command, **settings):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", timeout=600, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def without_knowfuse(python, folder):
    """Returns the new interpreter. Linking to the libraries spares installing torch again."""
    output_of(python, "-m", "venv", "--without-pip", folder)
    theirs, ours = (Path(output_of(each, "-c", _LIBRARIES).strip()) for each in (python, folder / "bin" / "python"))
    for entry in theirs.iterdir():
        if "knowfuse" not in entry.name and entry.name != "__pycache__":
            (ours / entry.name).symlink_to(entry)
    return folder / "bin" / "python"
