const everything = process.env.E2E_ALL === "1";

module.exports = {
  ...require("../../jest.config"),
  rootDir: "../..",
  testMatch: [everything ? "<rootDir>/test/e2e/**/*.test.ts" : "<rootDir>/test/e2e/*.test.ts"],
  testSequencer: "<rootDir>/test/e2e/support/in-order.js",
  globalSetup: "<rootDir>/test/e2e/support/set-up.js",
  globalTeardown: "<rootDir>/test/e2e/support/tear-down.js",
  maxWorkers: 1,
  bail: 1,
  verbose: true,
  testTimeout: 20 * 60_000,
};
