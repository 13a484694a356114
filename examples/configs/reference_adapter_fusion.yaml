# The reference checkpoint of `make checkpoints`. Add --knowledge hp.obo and --output_dir.
method: adapter_fusion
model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
num_groups: 4
knowledge_license: Human Phenotype Ontology Consortium, https://hpo.jax.org/app/license
