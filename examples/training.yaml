apiVersion: v1
kind: Namespace
metadata:
  name: training
  labels: { pod-security.kubernetes.io/enforce: privileged } # baseline forbids hostNetwork
---
apiVersion: v1
kind: ConfigMap
metadata: { name: train, namespace: training }
data:
  train.py: |
    import os, torch, torch.distributed as dist
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl")
    total = torch.ones(1, device="cuda")
    dist.all_reduce(total)
    print(f"rank {dist.get_rank()}: {total.item():.0f} of {dist.get_world_size()} ranks took part")
    dist.destroy_process_group()
---
apiVersion: v1
kind: Service # gives the first pod the name train-0.train
metadata: { name: train, namespace: training }
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { batch.kubernetes.io/job-name: train }
---
apiVersion: batch/v1
kind: Job
metadata: { name: train, namespace: training }
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  backoffLimit: 0 # a rank cannot rejoin by itself
  template:
    spec:
      restartPolicy: Never
      subdomain: train
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet # without it the pod does not ask CoreDNS
      nodeSelector: { gpuplane.io/gpu-model: b300 }
      containers:
        - name: main
          image: nvcr.io/nvidia/pytorch:26.08-py3
          command:
            - torchrun
            - --nnodes=2
            - --nproc-per-node=8
            - --node-rank=$(JOB_COMPLETION_INDEX)
            - --master-addr=train-0.train
            - --master-port=29500
            - /job/train.py
          ports: [{ containerPort: 29500 }] # a port of the host, so no node gets two of these pods
          env:
            - { name: NCCL_SOCKET_IFNAME, value: "^lo,cilium,lxc" } # or name the interface
            - { name: NCCL_DEBUG, value: INFO }
          resources:
            limits: { nvidia.com/gpu: 8, rdma/roce_shared: 1 }
          volumeMounts:
            - { name: job, mountPath: /job }
            - { name: shm, mountPath: /dev/shm }
      volumes:
        - { name: job, configMap: { name: train } }
        - { name: shm, emptyDir: { medium: Memory } } # the default 64 MiB is too little for NCCL
