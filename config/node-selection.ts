import { HOSTNAME_LABEL } from "./gpu-modes";
import { isMapping, valueAt } from "../lib/merge";
import { CONTROL_PLANE_ROLE } from "./placement";

interface Labelled {
  readonly name?: string;
  readonly role?: string;
  readonly labels?: Readonly<Record<string, string | undefined>>;
}

type Labels = Readonly<Record<string, string | undefined>>;

function listAt(value: unknown, ...path: string[]): unknown[] {
  const list = valueAt(value, path);
  return Array.isArray(list) ? list : [];
}

function holds(labels: Labels, expression: unknown): boolean {
  const key = String(valueAt(expression, ["key"]));
  // Only the host knows these.
  if (/^(beta\.)?kubernetes\.io\/(os|arch)$/.test(key)) return true;
  const [has, isListed] = [labels[key] !== undefined, listAt(expression, "values").includes(labels[key])];
  const answers: Record<string, boolean> = { In: isListed, NotIn: !isListed, Exists: has, DoesNotExist: !has };
  return answers[String(valueAt(expression, ["operator"]))] ?? has;
}

/** Whether the `nodeSelector` and `affinity` in a chart's `section` admit the node, by what the stack file says of it. */
export function admits(section: unknown, node: Labelled): boolean {
  const role = node.role === "worker" ? "node-role.kubernetes.io/worker" : CONTROL_PLANE_ROLE;
  const labels = { [role]: "", [HOSTNAME_LABEL]: node.name, ...node.labels };
  const selector = valueAt(section, ["nodeSelector"]);
  const wanted = Object.entries(isMapping(selector) ? selector : {}).filter(([, value]) => value !== null);
  const required = ["affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"];
  const terms = listAt(section, ...required).map((term) => listAt(term, "matchExpressions"));
  return (
    wanted.every(([key, value]) => holds(labels, { key, operator: "In", values: [String(value)] })) &&
    (terms.length === 0 || terms.some((term) => term.every((expression) => holds(labels, expression))))
  );
}
