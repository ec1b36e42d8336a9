module.exports = {
  ...require("../e2e/jest.config"),
  testMatch: ["<rootDir>/test/vm/*.test.ts"],
  globalSetup: undefined,
  testTimeout: 120 * 60_000,
};
