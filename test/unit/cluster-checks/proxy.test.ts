import { checkOperatorProxy } from "../../../hosts/checks/cluster/proxy";
import { LAB } from "./check";

const PROXY = "http://user:password@proxy.test:3128";

test.each([
  {},
  { HTTP_PROXY: PROXY },
  ...["*", "localhost, 192.168.222.100", "192.168.222.100:6443", "192.168.0.0/16"].map((NO_PROXY) => ({
    HTTPS_PROXY: PROXY,
    NO_PROXY,
  })),
])("%j leaves the API alone", (env) => expect(checkOperatorProxy(LAB, env)).toEqual([]));

test.each([
  [{ HTTPS_PROXY: PROXY }, 'export NO_PROXY="192.168.222.100"'],
  [{ https_proxy: PROXY, no_proxy: "192.168.222.10,.100" }, 'export no_proxy="$no_proxy,192.168.222.100"'],
  [{ HTTPS_PROXY: PROXY, NO_PROXY: "localhost", no_proxy: "*" }, 'export NO_PROXY="$NO_PROXY,192.168.222.100"'],
])("%j is refused with the line to run, and without the proxy's password", (env, line) => {
  const findings = checkOperatorProxy(LAB, env);
  expect(findings).toMatchObject([{ severity: "refuse", remedy: expect.stringContaining(line) }]);
  expect(JSON.stringify(findings)).not.toContain("password");
});
