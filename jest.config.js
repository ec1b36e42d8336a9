module.exports = {
  transform: { "\\.ts$": ["ts-jest", { diagnostics: false }] },
  testMatch: ["<rootDir>/test/{unit,contract}/**/*.test.ts"],
  testTimeout: 30_000,
};
