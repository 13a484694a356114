import subprocess
import sys

import pytest
import torch

from knowfuse.methods.structure.lamb import Lamb


@pytest.mark.parametrize("decay", [0.0, 0.1])
def test_a_step_has_adams_direction_and_a_share_of_the_tensors_norm(decay):
    torch.manual_seed(0)
    ours = torch.randn(4, 3, requires_grad=True)
    theirs = ours.detach().clone().requires_grad_()
    lamb = Lamb([{"params": [ours], "weight_decay": decay}], lr=0.01, betas=(0.9, 0.99))
    adam = torch.optim.AdamW([theirs], lr=1, betas=(0.9, 0.99), eps=1e-6, weight_decay=decay)
    for _ in range(4):
        before = ours.detach().clone()
        theirs.data.copy_(before)
        ours.grad = theirs.grad = torch.randn(4, 3)
        lamb.step()
        adam.step()
        direction = (theirs - before) / (theirs - before).norm()
        torch.testing.assert_close(ours - before, 0.01 * before.norm() * direction, atol=1e-6, rtol=1e-4)


def test_a_tensor_of_zeros_still_moves():
    bias = torch.zeros(2, requires_grad=True)
    bias.grad = torch.tensor([3.0, -3.0])
    Lamb([bias], lr=0.01, betas=(0.9, 0.99)).step()
    assert bias.tolist() == pytest.approx([-0.01, 0.01], abs=1e-6)


@pytest.mark.any_version
def test_a_graph_can_be_embedded_in_the_process_that_trained():
    code = "import knowfuse.methods, knowfuse.methods.structure.lamb, pykeen.models"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
