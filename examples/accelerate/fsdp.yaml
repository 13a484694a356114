# One machine whose GPUs share out the weights, gradients and optimizer state, layer by layer.
compute_environment: LOCAL_MACHINE
distributed_type: FSDP
num_machines: 1
num_processes: 2
# knowfuse then chooses for the hardware.
mixed_precision: "no"
fsdp_config:
  fsdp_version: 2
  fsdp_reshard_after_forward: true
  fsdp_offload_params: false
  # These two must stay: every process loads the whole model, and a checkpoint is one file.
  fsdp_cpu_ram_efficient_loading: false
  fsdp_state_dict_type: FULL_STATE_DICT
