apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gpuplane-site-names
spec:
  failurePolicy: Fail
  matchConditions:
    - expression: dyn(object).spec.issuerRef.name == "internal-ca" && dyn(object).spec.issuerRef.?kind.orValue("").lowerAscii() == "clusterissuer" && dyn(object).spec.issuerRef.?group.orValue("").lowerAscii() in ["", "cert-manager.io"]
      name: asks-our-issuer
    - expression: oldObject == null || dyn(object).spec != dyn(oldObject).spec
      name: spec-is-new
  matchConstraints:
    resourceRules:
      - apiGroups:
          - cert-manager.io
        apiVersions:
          - "*"
        operations:
          - CREATE
          - UPDATE
        resources:
          - certificates
          - certificaterequests
  validations:
    - expression: request.kind.kind == "Certificate" || request.userInfo.username.startsWith("system:serviceaccount:cert-manager:")
      message: internal-ca takes CertificateRequests only from cert-manager. Make a Certificate, or use an Issuer of your own.
    - expression: size(variables.foreignNames) == 0
      message: internal-ca signs only names in or under cluster.local, k8s.internal, svc. Have the domain added to certManager.domains in the cluster's stack file, or use an Issuer of your own.
      messageExpression: "variables.foreignNames.join(\", \") + \": internal-ca signs only names in or under cluster.local, k8s.internal, svc. Have the domain added to certManager.domains in the cluster's stack file, or use an Issuer of your own.\""
    - expression: size(variables.foreignAddresses) == 0
      message: internal-ca signs only addresses in 192.168.222.0/24, 10.244.0.0/16, 10.96.0.0/12. Ask for a name, or use an Issuer of your own.
      messageExpression: 'variables.foreignAddresses.join(", ") + ": internal-ca signs only addresses in 192.168.222.0/24, 10.244.0.0/16, 10.96.0.0/12. Ask for a name, or use an Issuer of your own."'
    - expression: size(variables.unsignedFields) == 0
      message: internal-ca signs only DNS names and addresses, and no CA. Remove this, or use an Issuer of your own.
      messageExpression: 'variables.unsignedFields.join(", ") + ": internal-ca signs only DNS names and addresses, and no CA. Remove this, or use an Issuer of your own."'
  variables:
    - expression: '[dyn(object).spec.?commonName.orValue("")].filter(n, n.contains("."))'
      name: common
    - expression: (dyn(object).spec.?dnsNames.orValue([]) + variables.common.filter(n, !isIP(n))).map(n, n.lowerAscii())
      name: names
    - expression: dyn(object).spec.?ipAddresses.orValue([]) + variables.common.filter(n, isIP(n))
      name: addresses
    - expression: variables.names.filter(n, !(n.matches("^[-a-z0-9_*.]+$") && ["cluster.local","k8s.internal","svc"].exists(d, n == d || n.endsWith("." + d))))
      name: foreignNames
    - expression: variables.addresses.filter(a, !(isIP(a) && ["192.168.222.0/24","10.244.0.0/16","10.96.0.0/12"].exists(r, cidr(r).containsIP(string(a)))))
      name: foreignAddresses
    - expression: '(dyn(object).spec.?isCA.orValue(false) == false ? [] : ["isCA"]) + (dyn(object).spec.?literalSubject.orValue("") == "" ? [] : ["literalSubject"]) + (dyn(object).spec.?uris.orValue([]) == [] ? [] : ["uris"]) + (dyn(object).spec.?emailAddresses.orValue([]) == [] ? [] : ["emailAddresses"]) + (dyn(object).spec.?otherNames.orValue([]) == [] ? [] : ["otherNames"])'
      name: unsignedFields
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gpuplane-site-names
spec:
  policyName: gpuplane-site-names
  validationActions:
    - Deny
