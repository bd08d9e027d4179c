// The examples that cannot run. To add one, give its page, some text of its block, and the reason.
// The options of its commands are still checked.
export const EXEMPT: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "docs/articles.md": {
    "loglogistic.stan": "a long run, which test/articles.test.ts covers",
    "marginal.stan": "a long run, which test/articles.test.ts covers",
  },
  "docs/browser.md": { "fetch(": "needs a page and a bundler" },
  "docs/clients.md": { "install-cmdstan": "writes to the home directory; test/clients covers it" },
  "docs/language.md": { "// not-data": "shows an error" },
  "docs/library.md": {
    "export function rayleigh_lpdf": "an excerpt of the source",
    "const lowerDotSelf": "needs the compiler internals",
  },
};
