#!/usr/bin/env bash
# Installs the package in empty directories, from `npm pack` and from this repository's git URL, and uses each copy.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
(cd "$root" && npm pack --silent --pack-destination "$scratch" > /dev/null)

# A new user's first job: a spreadsheet's CSV and two programs in old syntax, to a summary, a report and a comparison.
run_first_job() {
  {
    printf '\xef\xbb\xbfSchool,Hours studied,Score\r\n'
    for n in {1..10}; do
      printf '"Oak, East",%s,%s\r\nElm,%s,%s\r\n' "$n" $((40 + 2 * n + n % 3)) "$n" $((60 + 2 * n - n % 4))
    done
    printf ',,\r\n'
  } > pupils.csv
  print_program() {
    echo "data { int N; $1 real hours_studied[N]; real score[N]; }
      parameters { real a[$2]; real b; real<lower=0> s; }
      model { a ~ normal(50, 20); for (n in 1:N) score[n] ~ normal(a[$3] + b * hours_studied[n], s); }
      generated quantities {
        real log_lik[N];
        for (n in 1:N) log_lik[n] <- normal_log(score[n], a[$3] + b * hours_studied[n], s);
      }"
  }
  print_program "" 1 1 > pooled.stan
  print_program "int J; int<lower=1, upper=J> school[N];" J "school[n]" > schools.stan
  npx --no stants sample pooled.stan --data pupils.csv --seed 1 --output pooled > /dev/null 2>&1
  npx --no stants sample schools.stan --data pupils.csv --categories school --seed 1 --output schools 2> /dev/null |
    grep -E '^a\[2\] +4[01]\.' > /dev/null
  grep -q '<script' "$(npx --no stants report schools 2> /dev/null)"
  npx --no stants loo pooled schools 2> /dev/null | grep '^schools .* best$' > /dev/null
}

for source in "$scratch"/stants-*.tgz "git+file://$root"; do
  cd "$(mktemp -d -p "$scratch")"
  echo '{ "type": "module" }' > package.json
  npm install --silent "$source"
  cp node_modules/stants/stan-examples/marginal{.stan,-seed1.data.json} .
  npx --no stants sample marginal.stan --data marginal-seed1.data.json --seed 1 --output run 2> /dev/null | grep '^mu0 ' > /dev/null
  npx --no stants compile marginal.stan -o marginal.js > /dev/null
  node --input-type=module -e '
    import program from "./marginal.js";
    import { readData, sample } from "stants/runtime";
    const fit = await sample(program.bind(await readData("marginal-seed1.data.json")), { seed: 1 });
    if (!(Math.abs(fit.waic("log_lik").waic / 40 - 3.476) < 0.05)) throw new Error("wrong WAIC");'
  run_first_job
  echo "installs and runs from ${source##*/}"
done
