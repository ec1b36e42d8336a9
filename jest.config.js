module.exports = {
  transform: { "\\.ts$": ["ts-jest", { diagnostics: false }] },
  testMatch: ["<rootDir>/test/{unit,contract}/**/*.test.ts"],
  testTimeout: 60_000,
  // Jest would keep one core for itself, and so use a single worker on two.
  maxWorkers: "100%",
};
