# The control for --method structure: plain whole-word MLM with the backbone's own vocabulary.
# Give it the same corpus and flags, and its report answers the same questions.
method: structure
model_name_or_path: google-bert/bert-base-chinese
structure_loss: false
add_characters: false
compose_characters: false
