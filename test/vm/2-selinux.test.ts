import { guestTopology, sshOk, up as sandboxUp } from "../../sandbox/api";
import { verifyNodes } from "../../sandbox/verify";
import { verifyCilium, verifyServices } from "../../sandbox/verify/real-cilium";
import { expectEmptyPreview, up } from "../e2e/support/pulumi";
import { story } from "../e2e/support/story";

const step = story();
const { name } = guestTopology.node;
const mode = () => sshOk(name, "getenforce; grep ^SELINUX= /etc/selinux/config");

step("the guest boots with SELinux enforcing", async () => {
  await sandboxUp("selinux");
  expect(await mode()).toBe("Enforcing\nSELINUX=enforcing\n");
});

step("the default settings give a working node, which is permissive", async () => {
  await up();
  await verifyNodes([name]);
  await verifyCilium();
  await verifyServices();
  expect(await mode()).toBe("Permissive\nSELINUX=permissive\n");
  await expectEmptyPreview();
});
