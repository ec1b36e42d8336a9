import { stepBeforeRetry } from "../../../hosts/plan/retry";
import { commandLine } from "../../../hosts/steps/run";

const NO_ROUTE = 'Post "https://10.0.0.100:6443/api/v1/secrets": dial tcp 10.0.0.100:6443: connect: no route to host';
const failure = (type, errors, more = {}) => ({
  type,
  errors,
  urn: `Layer$${type}::x`,
  failedOperation: "create",
  ...more,
});
const step = (revision, error, more = {}) =>
  failure("command:remote:Command", [error], {
    newInputs: { create: commandLine("create", revision, "cp1") },
    ...more,
  });
const release = (errors, failedOperation) =>
  failure("kubernetes:helm.sh/v3:Release", errors, { failedOperation, newInputs: { namespace: "ns", name: "hami" } });

test.each([NO_ROUTE, "read: connection reset by peer", "http2: client connection lost", "etcdserver: leader changed"])(
  "an object is tried again after: %s",
  (error) => expect(stepBeforeRetry(failure("kubernetes:core/v1:Secret", [error]))?.parameters.SELECTOR).toBe(""),
);

test("but not after a refusal, nor with a provider that has given up, nor for ever", () => {
  const givenUp = `configured Kubernetes cluster is unreachable: unable to load schema information: ${NO_ROUTE}`;
  expect(stepBeforeRetry(failure("kubernetes:core/v1:Secret", [givenUp]))).toBeUndefined();
  expect(stepBeforeRetry(failure("kubernetes:core/v1:Secret", ["is forbidden", NO_ROUTE]))).toBeUndefined();
  expect(stepBeforeRetry(failure("kubernetes:core/v1:Secret", Array(6).fill(NO_ROUTE)))).toBeUndefined();
});

test.each([
  ["create", [NO_ROUTE], "version=1"],
  [
    "create",
    [NO_ROUTE, 'Helm release "ns/hami" was created, but failed'],
    "status in (pending-upgrade,pending-rollback)",
  ],
  ["update", [NO_ROUTE], "status in (pending-upgrade,pending-rollback)"],
])("a release that failed to %s with %j loses only the records with %s", (operation, errors, which) => {
  expect(stepBeforeRetry(release(errors, operation))?.parameters).toEqual({
    NAMESPACE: "ns",
    SELECTOR: `owner=helm,name=hami,${which}`,
  });
});

test("a step runs again only if that is safe", () => {
  const failed = `This command failed: kubectl\n${NO_ROUTE}`;
  const steps = [
    step("0", failed),
    step("mend-0123456789ab", failed),
    step("snapshot-0123456789ab", failed),
    step("0", failed, { urn: "gpuplane:index:Host$command:remote:Command::cp1-os" }),
    step("0", `Gave up after 900 s\n${NO_ROUTE}`),
  ];
  expect(steps.map((each) => Boolean(stepBeforeRetry(each)))).toEqual([true, true, false, false, false]);
});
