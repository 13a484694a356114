"""Running a page's snippets in order, in the current folder, with every training cut to one step and one seed.

bash expands a shell snippet and notes its commands, which then run here: a process each would import torch each time.
"""

import os
import runpy
import shlex
import shutil
import subprocess
import sys
import zipfile
from contextlib import ExitStack
from fnmatch import fnmatch
from importlib.metadata import distributions
from pathlib import Path
from unittest import mock

from markdown_it import MarkdownIt

from tests.hub.user import run_knowfuse

ROOT = Path(__file__).parents[2]
HAS_ADAPTERS = any(distributions(name="adapters"))
_PROGRAMS = ("knowfuse", "accelerate", "python", "make", "cd", "source", "unzip", "hf")
_NOTE = 'printf "%s\\0" "$HF_HUB_OFFLINE" {0} "$@"; echo'


def snippets_in(page):
    fences = (each for each in MarkdownIt().parse(page.read_text(encoding="utf-8")) if each.type == "fence")
    return [(each.info, each.content, each.map[0] + 1) for each in fences if each.info]


def run_page(page, folder, names):
    """`names` are the reader's own variables. Returns the lines of the snippets whose library is not installed."""
    from knowfuse.training.arguments import Arguments
    from knowfuse.vectors.options import RunOptions

    def one_step(args, checked=Arguments.__post_init__):
        args.max_steps, args.gradient_accumulation_steps, args.disable_tqdm = 1, 1, True
        checked(args)

    def one_epoch(options, checked=RunOptions.__post_init__):
        options.epochs = None if options.method == "retrofitting" else 1
        checked(options)

    os.chdir(folder)
    passed_over = []
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(Arguments, "__post_init__", one_step))
        stack.enter_context(mock.patch.object(RunOptions, "__post_init__", one_epoch))
        stack.enter_context(mock.patch("knowfuse.ComparisonConfig.all_seeds", [1]))
        for language, code, line in snippets_in(page):
            if "import adapters" in code and not HAS_ADAPTERS:
                passed_over.append(line)
            elif language == "python":
                exec(compile("\n" * line + code, page, "exec"), names)
            else:
                _RUNNERS[language](code)
    return passed_over


def _shell(code):
    notes = "".join(f"{name}() {{ {_NOTE.format(name)}; }}\n" for name in _PROGRAMS)
    done = subprocess.run(
        [shutil.which("bash"), "-ec", notes + code], capture_output=True, text=True, env={"PATH": "/none"}
    )
    assert done.returncode == 0, done.stderr
    for is_offline, program, *words in (line.split("\0")[:-1] for line in done.stdout.splitlines()):
        with mock.patch("huggingface_hub.constants.HF_HUB_OFFLINE", bool(is_offline)):
            _command(program, words)


def _command(program, words):
    from huggingface_hub import whoami

    if program == "knowfuse":
        run_knowfuse(words).ok()
    elif program in ("python", "accelerate"):
        script = next(at for at, word in enumerate(words) if word.endswith(".py"))
        assert all(Path(word).is_file() for word in words[:script] if word.endswith(".yaml"))
        with mock.patch.object(sys, "argv", words[script:]):
            try:
                runpy.run_path(sys.argv[0], run_name="__main__")
            except SystemExit as stop:
                assert not stop.code, words
    elif program == "cd":
        os.chdir(words[0])
    elif program == "unzip":
        with zipfile.ZipFile(words[0]) as archive:
            archive.extractall(
                members=[name for name in archive.namelist() if any(fnmatch(name, each) for each in words)]
            )
    elif program == "make":
        # These take many minutes and have tests of their own, so make only shows that it has the recipe.
        subprocess.run(["make", "--dry-run", *words], cwd=ROOT, check=True, capture_output=True)
    else:
        # These two need a terminal. The process is in its environment already, and logged in.
        assert shlex.join([program, *words]) in ("source .venv/bin/activate", "hf auth login")
        assert whoami()["name"] == "user"


def _table(code):
    Path("shown.csv").write_text(code, encoding="utf-8")
    methods = {"head": ["--method", "adapter_fusion"], "name": ["--method", "objectives"]}
    flags = {"term": [], "text": ["--train_file"], **methods}[code.partition(",")[0]]
    # One row is no task, so it gets a second.
    if flags == ["--train_file"]:
        Path("shown.csv").write_text(code + "Her toe is swollen.,joints\n", encoding="utf-8")
    run_knowfuse(["inspect", *flags, "shown.csv"]).ok()


def _recipe(code):
    Path("shown.yaml").write_text(code, encoding="utf-8")
    run_knowfuse(["compare", "shown.yaml", "--output_dir", "by-recipe"]).ok()


def _linked_text(code):
    Path("shown.jsonl").write_text(code, encoding="utf-8")
    assert "It came with 1 links, and 0" in run_knowfuse(["inspect", "shown.csv", "--corpus", "shown.jsonl"]).ok().out


_RUNNERS = {"bash": _shell, "csv": _table, "json": _linked_text, "yaml": _recipe}
