/** `Map.groupBy`, which Node 20 lacks. Items without a key are left out. */
export function groupBy<T, K>(items: readonly T[], keyOf: (item: T) => K | undefined): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key === undefined) continue;
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The order of the stack file must never reach a resource. Code points, unlike a locale, sort alike everywhere. */
export function byName(a: { readonly name?: string }, b: { readonly name?: string }): number {
  return (a.name ?? "") < (b.name ?? "") ? -1 : 1;
}

/** Pulumi sorts a mapping's keys and a YAML parser does not; both must give the same files. */
export function sortKeys<T>(mapping: Readonly<Record<string, T>>): Record<string, T> {
  return Object.fromEntries(Object.entries(mapping).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** For a question about something that never changes, such as a Site, and that is asked again at every node. */
export function oncePer<Subject extends object, Answer>(
  ask: (subject: Subject) => Answer,
): (subject: Subject) => Answer {
  const answers = new WeakMap<Subject, Answer>();
  return (subject) => {
    if (!answers.has(subject)) answers.set(subject, ask(subject));
    return answers.get(subject) as Answer;
  };
}

/** Remembers what `make` gave, for each argument's JSON. */
export function memoized<T, R>(make: (input: T) => R): (input: T) => R {
  const made = new Map<string, R>();
  return (input) => {
    const key = JSON.stringify(input);
    if (!made.has(key)) made.set(key, make(input));
    return made.get(key) as R;
  };
}
