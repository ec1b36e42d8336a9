module.exports = {
  transform: {
    "\\.ts$|/node_modules/.*\\.js$": ["@swc/jest", { jsc: { target: "es2022" }, module: { type: "commonjs" } }],
  },
  // These are ES modules, which Node can require and jest cannot.
  transformIgnorePatterns: ["/node_modules/(?!age-encryption/|@noble/|@scure/)"],
  testMatch: ["<rootDir>/test/unit/**/*.test.ts"],
  // Each use of a global would otherwise cross into Jest's sandbox, which makes up a third of the run.
  sandboxInjectedGlobals: "Array BigInt JSON Map Math Number Object Promise RegExp String Symbol Uint8Array".split(" "),
  testTimeout: 60_000,
  // Jest would keep one core for itself, and so use a single worker on two.
  maxWorkers: "100%",
};
