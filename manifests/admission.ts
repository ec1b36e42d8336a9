import type { KubernetesObject } from "./object";

/** A policy that refuses whatever it cannot judge, and the binding that puts it in force. */
export function denyingPolicy(name: string, spec: object): KubernetesObject[] {
  const common = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name } };
  return [
    { ...common, kind: "ValidatingAdmissionPolicy", spec: { failurePolicy: "Fail", ...spec } },
    { ...common, kind: "ValidatingAdmissionPolicyBinding", spec: { policyName: name, validationActions: ["Deny"] } },
  ];
}

export function writesOf(group: string, resources: readonly string[]): object {
  return { resourceRules: [{ apiGroups: [group], apiVersions: ["*"], operations: ["CREATE", "UPDATE"], resources }] };
}

/** Text, and lists and mappings of text, are spelt in CEL as in JSON. */
export function cel(value: unknown): string {
  return JSON.stringify(value);
}

export function named(expressions: Readonly<Record<string, string>>): { name: string; expression: string }[] {
  return Object.entries(expressions).map(([name, expression]) => ({ name, expression }));
}

/** A validation that the list in `variable` is empty. Its message begins with what the list holds. */
export function noneIn(variable: string, rest: string): object {
  const list = `variables.${variable}`;
  return {
    expression: `size(${list}) == 0`,
    messageExpression: `${list}.join(", ") + ${cel(`: ${rest}`)}`,
    // The API server drops a computed message that is too long or has a line break.
    message: rest,
  };
}
