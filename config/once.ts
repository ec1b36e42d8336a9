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
