import { pulumiComplaint } from "../../../lib/processes";

const complaint = (url: string) => `error: unable to open state database "${url}": connection refused`;

test.each([
  ["postgres://ops@192.0.2.9:5432/state?password=hunter2", "postgres://ops@192.0.2.9:5432/state?password=[secret]"],
  ['postgres://db/state?sslpassword=a"b&sslmode=require', "postgres://db/state?sslpassword=[secret]&sslmode=require"],
  ["postgres://ops:h@nt/er2@192.0.2.9/state", "postgres://ops:[secret]@192.0.2.9/state"],
  ["s3://state?endpoint=https://192.0.2.9:9000", "s3://state?endpoint=https://192.0.2.9:9000"],
])("the backend %s is shown as %s", (url, shown) => {
  expect(pulumiComplaint(`${complaint(url)}\n`)).toBe(complaint(shown));
});

test("what comes before the error is dropped, unless it is all there is", () => {
  expect(pulumiComplaint("SDK WARN Response has no supported checksum.\nerror: no stack\n")).toBe("error: no stack");
  expect(pulumiComplaint("spawn pulumi ENOENT")).toBe("spawn pulumi ENOENT");
});
