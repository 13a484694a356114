"""A stand-in for a GPU. It computes on the CPU, remembers where each tensor would be, and refuses what CUDA refuses.

So a tensor that is made on the wrong device fails on any machine. It says nothing of a GPU's kernels or precision.
"""

import os
from contextlib import contextmanager
from unittest import mock

import torch
from accelerate import Accelerator
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves
from transformers import TrainingArguments

# A kind that torch knows, and that no library has rules of its own for.
DEVICE = torch.device("ipu", 0)
# These take tensors of both devices.
_WHERE_THE_FIRST_IS = {
    *("__getitem__", "__setitem__", "copy_", "data", "_has_compatible_shallow_copy_type"),
    *("expand_as", "view_as", "reshape_as", "new_tensor"),
}


class WrongDeviceError(Exception):
    """No `RuntimeError`, which a caller may catch."""


@contextmanager
def on_stand_in_gpu():
    """Trainers take it for their device."""
    # Asking for the device is also what sets up a run's processes.
    real_device = TrainingArguments.device.fget
    with (
        mock.patch.object(TrainingArguments, "device", property(lambda self: real_device(self) and DEVICE)),
        mock.patch.object(Accelerator, "device", DEVICE),
        # transformers would look for kernels for this device.
        mock.patch.dict(os.environ, USE_HUB_KERNELS="NO"),
        _TwoDevices(),
    ):
        yield


class _TwoDevices(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        is_attribute = func.__name__ in ("__get__", "__set__")
        name = getattr(func.__self__, "__name__", "") if is_attribute else func.__name__
        if name == "device" and is_attribute and _is_there(args[0]):
            return DEVICE
        if name in ("numpy", "__array__") and _is_there(args[0]):
            raise WrongDeviceError("NumPy cannot read a tensor that is on the GPU")
        if name in ("to", "cpu", "type_as"):
            return _moved(name, *args, **kwargs)
        if name == "_parse_to":
            return func(*args, **kwargs)
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        if kwargs.get("device") is not None:
            goes_there = _is_the_device(kwargs["device"])
            result = func(*args, **kwargs | {"device": "cpu" if goes_there else kwargs["device"]})
            return _placed(result, goes_there, is_new=not tensors and name not in ("as_tensor", "asarray"))
        if name == "__getitem__":
            _check_index(*args)
        if name == "__setitem__":
            _check_assignment(*args)
        if name in _WHERE_THE_FIRST_IS:
            tensors = tensors[:1]
        goes_there = any(map(_is_there, tensors))
        # A single number on the CPU goes with anything.
        if goes_there and any(each.dim() and not _is_there(each) for each in tensors):
            raise WrongDeviceError(f"{name} got tensors on the GPU and on the CPU")
        result = func(*args, **kwargs)
        if goes_there and name != "__set__":
            for each in tree_leaves(result):
                if isinstance(each, torch.Tensor):
                    each.untyped_storage().is_on_gpu = True
        return result


def _is_there(tensor):
    """By its storage, which views share."""
    return getattr(tensor.untyped_storage(), "is_on_gpu", False)


def _is_the_device(device):
    return torch.device(device).type == DEVICE.type


def _placed(tensor, goes_there, is_new=False):
    if _is_there(tensor) != goes_there:
        tensor = tensor if is_new else tensor.clone()
        tensor.untyped_storage().is_on_gpu = goes_there
    return tensor


def _moved(name, tensor, *args, **kwargs):
    is_copy = kwargs.pop("copy", False)
    if name == "cpu":
        device, dtype = torch.device("cpu"), None
    elif args and isinstance(args[0], torch.Tensor):
        device, dtype = DEVICE if _is_there(args[0]) else args[0].device, args[0].dtype
    else:
        device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
    goes_there = _is_there(tensor) if device is None else _is_the_device(device)
    result = tensor.to("cpu" if goes_there else device, dtype, copy=is_copy)
    return _placed(result, goes_there, is_new=result is not tensor)


def _indices(index):
    return [each for each in tree_leaves(index) if isinstance(each, torch.Tensor) and each.dim()]


def _check_index(tensor, index):
    """Indices on the CPU serve for a tensor anywhere."""
    if not _is_there(tensor) and any(map(_is_there, _indices(index))):
        raise WrongDeviceError("a tensor on the CPU got indices that are on the GPU")


def _check_assignment(tensor, index, value):
    """A slice is copied into from anywhere."""
    _check_index(tensor, index)
    is_scattered = bool(_indices(index)) or isinstance(index, list)
    if is_scattered and isinstance(value, torch.Tensor) and value.dim() and _is_there(value) != _is_there(tensor):
        raise WrongDeviceError("values on one device were put into a tensor on the other")
