# One machine, a process for each GPU. Give their number here, or as --num_processes.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
# knowfuse then chooses for the hardware.
mixed_precision: "no"
