# Run the same command on each machine, with its own --machine_rank and the first one's --main_process_ip.
# All machines must see the same --output_dir. Where a machine's name resolves to its loopback address, set
# GLOO_SOCKET_IFNAME to its network interface, as you would NCCL_SOCKET_IFNAME.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
# On all machines together.
num_processes: 8
main_process_port: 29500
rdzv_backend: static
same_network: true
# knowfuse then chooses for the hardware.
mixed_precision: "no"
