apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gpuplane-hostname-owners
spec:
  failurePolicy: Fail
  matchConditions:
    - expression: '(has(dyn(object).spec.parentRef) ? [dyn(object).spec.parentRef] : dyn(object).spec.?parentRefs.orValue([])).exists(p, p.kind == "ListenerSet" || (p.kind == "Gateway" && p.name == "shared-gateway" && p.?namespace.orValue(request.namespace) == "gateway-system"))'
      name: on-shared-gateway
    - expression: 'oldObject == null || (dyn(object).spec.?hostnames.orValue([]) + dyn(object).spec.?listeners.orValue([]).filter(l, !(l.protocol in ["TCP", "UDP"])).map(l, l.?hostname.orValue("*"))) != (dyn(oldObject).spec.?hostnames.orValue([]) + dyn(oldObject).spec.?listeners.orValue([]).filter(l, !(l.protocol in ["TCP", "UDP"])).map(l, l.?hostname.orValue("*"))) || (has(dyn(object).spec.parentRef) ? [dyn(object).spec.parentRef] : dyn(object).spec.?parentRefs.orValue([])) != (has(dyn(oldObject).spec.parentRef) ? [dyn(oldObject).spec.parentRef] : dyn(oldObject).spec.?parentRefs.orValue([]))'
      name: claim-is-new
  matchConstraints:
    resourceRules:
      - apiGroups:
          - gateway.networking.k8s.io
        apiVersions:
          - "*"
        operations:
          - CREATE
          - UPDATE
        resources:
          - httproutes
          - grpcroutes
          - listenersets
  validations:
    - expression: size(variables.foreignNames) == 0
      message: "this namespace does not own the host name. Use NAMESPACE.k8s.internal or a name under it, or have `NAME: NAMESPACE` added to gateway.owners in the cluster's stack file."
      messageExpression: "variables.foreignNames.join(\", \") + \": this namespace does not own the host name. Use NAMESPACE.k8s.internal or a name under it, or have `NAME: NAMESPACE` added to gateway.owners in the cluster's stack file.\""
  variables:
    - expression: '{"769cc2ac6347da1d.invalid":["gateway-system"]}'
      name: owners
    - expression: "[]"
      name: suffixes
    - expression: request.namespace + ".k8s.internal"
      name: home
    - expression: '(dyn(object).spec.?hostnames.orValue([]) + dyn(object).spec.?listeners.orValue([]).filter(l, !(l.protocol in ["TCP", "UDP"])).map(l, l.?hostname.orValue("*"))).filter(n, !(n in variables.owners ? request.namespace in variables.owners[n] : size(variables.suffixes.filter(s, n.endsWith(s))) > 0 ? request.namespace in variables.owners["*" + variables.suffixes.filter(s, n.endsWith(s))[0]] : (n == variables.home || n.endsWith("." + variables.home))))'
      name: foreignNames
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gpuplane-hostname-owners
spec:
  policyName: gpuplane-hostname-owners
  validationActions:
    - Deny
