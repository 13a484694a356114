from types import SimpleNamespace

import pytest

from tests.faults.processes import JOBS, command_for, outcome_in, run

# These three are all the ways in which we drive `Trainer`, whose versions differ. The others follow the first.
ON_EACH_VERSION = ("long_answer", "adapter_fusion", "finetune")
PARAMS = [pytest.param(job, marks=[pytest.mark.any_version] * (job not in ON_EACH_VERSION)) for job in JOBS]


@pytest.fixture(scope="module", params=PARAMS)
def job(request, tiny_bert, tmp_path_factory):
    """A command that ends with --output_dir, and what an unbroken run of it leaves there."""
    folder = tmp_path_factory.mktemp("job")
    command = [*command_for(request.param, tiny_bert, folder), "--disable_tqdm", "true", "--output_dir"]
    run([*command, folder / "unbroken"]).ok()
    return SimpleNamespace(name=request.param, command=command, folder=folder, unbroken=outcome_in(folder / "unbroken"))
