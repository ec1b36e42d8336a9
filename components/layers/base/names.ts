import * as pulumi from "@pulumi/pulumi";

const declared = new WeakMap<object, Set<string>>();

/** Whether this program has no component of the type yet. One process may run several programs, each with its monitor. */
export function isFirstOf(type: string): boolean {
  const program = pulumi.runtime.getMonitor() ?? declared;
  const types = declared.get(program) ?? new Set();
  const isFirst = !types.has(type);
  declared.set(program, types.add(type));
  return isFirst;
}

export interface ChildNames {
  readonly of: (child: string) => string;
  /** For the component. */
  readonly options: pulumi.ComponentResourceOptions;
}

/**
 * A URN holds its parent's type and not its name, so a component with an unusual name puts that before its children's.
 * 0.1.0 did not, and could hold only one component of a type: the first takes those children over.
 */
export function childNames(type: string, name: string, usualName: string): ChildNames {
  const isFirst = isFirstOf(type);
  if (name === usualName) return { of: (child) => child, options: {} };
  const plain = new Map<string, string>();
  const alias: pulumi.ResourceTransformation = ({ name, props, opts }) =>
    plain.has(name) ? { props, opts: pulumi.mergeOptions(opts, { aliases: [{ name: plain.get(name) }] }) } : undefined;
  const of = (child: string): string => {
    plain.set(`${name}.${child}`, child);
    return `${name}.${child}`;
  };
  return { of, options: { transformations: isFirst ? [alias] : [] } };
}
