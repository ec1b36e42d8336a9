/**
 * Pulumi makes an error without a message for each promise and each resource, only to read its stack trace.
 * That is most of a large program's time, and the engine keeps a resource's trace in the state.
 * Call this just before declaring: until the event loop turns, no error has a trace.
 */
export function skipBookkeepingTraces(): void {
  const before = {
    stackTraceLimit: Error.stackTraceLimit,
    prepareStackTrace: Reflect.get(Error, "prepareStackTrace") as unknown,
  };
  Error.stackTraceLimit = 0;
  // For a resource, Pulumi lifts the limit.
  Error.prepareStackTrace = (error): string => String(error);
  setImmediate(() => Object.assign(Error, before));
}
