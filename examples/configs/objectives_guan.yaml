# Guan et al. (2020): triples as sentences. Give your relations' wording with --templates.
# Add --model_name_or_path, --knowledge and --output_dir.
method: objectives
objectives: verbalized
