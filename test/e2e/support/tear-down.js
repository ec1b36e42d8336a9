const { execFileSync } = require("node:child_process");

module.exports = () => {
  if (process.env.E2E_KEEP !== "1")
    execFileSync("npm", ["run", "--silent", "sandbox", "--", "down"], { stdio: "inherit" });
};
