/**
 * Pulumi makes an error without a message for each promise and each resource, only to read its stack trace.
 * Mapping those to their sources is most of a large program's time, and the engine keeps a resource's in the state.
 */
export function skipBookkeepingTraces(): void {
  const format = Error.prepareStackTrace as typeof Error.prepareStackTrace | undefined;
  Error.prepareStackTrace = (error, frames): unknown => {
    if (error.message === "" && error.name === "Error") return "";
    return format ? format(error, frames) : [error, ...frames].join("\n    at ");
  };
}
