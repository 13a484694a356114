"""Run by the checkpoint suite, in a process that cannot import knowfuse: loads, trains, saves and prints outputs."""

import json
import sys

sys.modules["knowfuse"] = None

import torch  # noqa: E402
import transformers  # noqa: E402

job = json.loads(sys.argv[1])
trusted = {"trust_remote_code": True}


def describe(auto_class, folder):
    model, info = getattr(transformers, auto_class).from_pretrained(folder, output_loading_info=True, **trusted)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **trusted)
    inputs = tokenizer(job["texts"], padding=True, return_tensors="pt")
    output_embeddings = model.get_output_embeddings()
    description = {
        "class": type(model).__name__,
        "missing": sorted(info["missing_keys"]),
        "unexpected": sorted(info["unexpected_keys"]),
        "is_tied": output_embeddings is None or output_embeddings.weight is model.get_input_embeddings().weight,
        "states": (model if auto_class == "AutoModel" else model.base_model)(**inputs)[0].tolist(),
    }
    return model, tokenizer, inputs, description


results = {"transformers": transformers.__version__}
for auto_class in job["auto_classes"]:
    model, tokenizer, inputs, loaded = describe(auto_class, job["checkpoint"])
    encoder = model if auto_class == "AutoModel" else model.base_model
    encoder(**inputs)[0][..., 0].mean().backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()
    folder = f"{job['scratch']}/{auto_class}"
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    trained = encoder(**inputs)[0].tolist()
    results[auto_class] = {"loaded": loaded, "trained": trained, "reloaded": describe(auto_class, folder)[3]}

results["features"] = transformers.pipeline("feature-extraction", job["checkpoint"], **trusted)(job["texts"][0])
if job["task"]:
    for name, folder in (("answers", job["checkpoint"]), ("answers_resaved", f"{job['scratch']}/AutoModel")):
        results[name] = transformers.pipeline(job["task"], folder, **trusted)(job["query"])
if job["exported"]:
    exported = transformers.AutoModel.from_pretrained(job["exported"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(job["exported"])
    inputs = tokenizer(job["texts"], padding=True, return_tensors="pt")
    results["exported"] = {"class": type(exported).__name__, "states": exported(**inputs)[0].tolist()}
print(json.dumps(results))
