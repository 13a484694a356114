# KELM (Lu et al., 2021): the text chooses among a mention's candidates, and among their neighbours.
# Add --model_name_or_path, --knowledge, --vectors_file and --output_dir.
method: entities
mechanisms: linker,fusion
neighbours: text
