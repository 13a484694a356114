from types import SimpleNamespace

import pytest

from tests.faults.processes import JOBS, command_for, outcome_in, run


@pytest.fixture(scope="module", params=JOBS)
def job(request, tiny_bert, tmp_path_factory):
    """A command that ends with --output_dir, and what an unbroken run of it leaves there."""
    folder = tmp_path_factory.mktemp("job")
    command = [*command_for(request.param, tiny_bert, folder), "--disable_tqdm", "true", "--output_dir"]
    run([*command, folder / "unbroken"]).ok()
    return SimpleNamespace(name=request.param, command=command, folder=folder, unbroken=outcome_in(folder / "unbroken"))
