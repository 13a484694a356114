"""Runs the commands in a JSON file, since starting the processes takes longer than they do. Logs what it writes."""

import json
import os
import signal
import sys
from pathlib import Path

from accelerate.state import AcceleratorState, DistributedType, PartialState
from transformers.trainer_callback import CallbackHandler

from knowfuse.cli import main


def allow_fsdp_on_the_cpu():
    """torch can; accelerate turns it on only for GPUs."""
    stock = AcceleratorState.__init__

    def init(state, *args, fsdp_plugin=None, **kwargs):
        stock(state, *args, **kwargs)
        if fsdp_plugin:
            state.fsdp_plugin = fsdp_plugin
            state.distributed_type = PartialState._shared_state["distributed_type"] = DistributedType.FSDP

    AcceleratorState.__init__ = init


def note_write(event, args):
    if event == "os.rename":
        notes["written"].append(str(args[1]))
    elif event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and args[2] & os.O_TRUNC:
        notes["written"].append(str(args[0]))


def note_step(handler, args, state, control):
    is_sharded = "FSDPBertLayer" in {type(each).__name__ for each in handler.model.modules()}
    notes["steps"].append([args.world_size, is_sharded])
    if len(notes["steps"]) == job.get("stop_at"):
        signal.raise_signal(signal.SIGTERM)
    return control


if __name__ == "__main__":
    plan, notes = Path(sys.argv[1]), {"written": []}
    allow_fsdp_on_the_cpu()
    CallbackHandler.on_optimizer_step = note_step
    sys.addaudithook(note_write)
    of_jobs = []
    for job in json.loads(plan.read_bytes()):
        notes = {"written": [], "steps": []}
        of_jobs.append({**notes, "status": main(job["argv"])})
    notes = {"written": []}
    plan.with_name(f"process{os.environ['RANK']}.json").write_text(json.dumps(of_jobs))
