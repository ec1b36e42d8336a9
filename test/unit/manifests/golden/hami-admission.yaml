apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gpuplane-hami-gpu-pods
spec:
  failurePolicy: Fail
  matchConditions:
    - expression: (object.spec.containers + object.spec.?initContainers.orValue([])).exists(c, has(c.resources) && has(c.resources.limits) && c.resources.limits.exists(name, name in ["nvidia.com/gpu","nvidia.com/gpumem","nvidia.com/gpumem-percentage","nvidia.com/gpucores"]))
      name: asks-for-gpu
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - key: hami.io/webhook
          operator: NotIn
          values:
            - ignore
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - cert-manager
            - gateway-system
            - gpu-operator
            - hami-system
            - kube-system
            - nvidia-network-operator
            - rdma-system
    objectSelector:
      matchExpressions:
        - key: hami.io/webhook
          operator: NotIn
          values:
            - ignore
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - pods
  validations:
    - expression: object.spec.schedulerName == "hami-scheduler"
      message: This pod asks for a GPU, but HAMi's webhook did not assign it to HAMi's scheduler, so it would never start. Name no other scheduler, and check that hami-scheduler is running, then create the pod again.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gpuplane-hami-gpu-pods
spec:
  policyName: gpuplane-hami-gpu-pods
  validationActions:
    - Deny
