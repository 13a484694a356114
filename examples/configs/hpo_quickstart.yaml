# What `make quickstart` runs. Add --knowledge hp.obo and --output_dir.
method: long_answer
model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
categories: [definition, synonym]
max_train_samples: 8000 # A fifth of the ontology, to finish in minutes on two cores.
max_probe_samples: 1000
knowledge_license: Human Phenotype Ontology Consortium, https://hpo.jax.org/app/license
