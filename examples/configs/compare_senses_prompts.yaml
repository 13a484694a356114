# Table 4 of Zheng et al. (2023): four text prompts, and learned ones of 1 to 5 tokens.
# Add --knowledge, a task's files and --output_dir.
infuse: paper_senses.yaml
finetune: finetune_zheng.yaml
metric_for_best_model: accuracy
infuse_once: true
arms: [backbone, infused]
variants:
  plain: {prompt: plain}
  quoted: {prompt: quoted}
  among: {prompt: among}
  context: {prompt: context}
  1 learned: {prompt_length: 1}
  2 learned: {prompt_length: 2}
  3 learned: {prompt_length: 3}
  4 learned: {prompt_length: 4}
  5 learned: {prompt_length: 5}
