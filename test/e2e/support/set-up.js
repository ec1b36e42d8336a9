const { execFileSync } = require("node:child_process");

module.exports = () => {
  execFileSync("npm", ["run", "--silent", "sandbox", "--", "up"], { stdio: "inherit" });
};
