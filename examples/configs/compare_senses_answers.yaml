# Table 3 of Zheng et al. (2023): prompts without a long answer, and the three kinds of answer.
# Add --knowledge, XNLI's files and --output_dir.
infuse: paper_senses.yaml
finetune: finetune_zheng.yaml
metric_for_best_model: accuracy
infuse_once: true
variants:
  text prompt with MLM: {prompt: plain, objective: prompt_mlm}
  learned prompt with MLM: {objective: prompt_mlm}
  discrete answer: {answer: discrete}
  continuous answer: {answer: continuous}
  sentence similarity: {answer: similarity}
