// Derives the program that evaluates a model's latent structure: it finds the sites, and slices the program for them.
import type { HierarchySite } from "../../abi/hierarchy.js";
import type { HierarchyProgram } from "../../checker/hierarchy-program.js";
import type { Statement, TypedProgram, VariableSymbol } from "../../checker/typed-tree.js";
import { assembleProgram } from "./assemble.js";
import { Dependencies, uniteSets, type ParameterSet } from "./dependencies.js";
import { EffectSearch } from "./effects.js";
import { matchLibraryCall } from "./expressions.js";
import { inlineFunctions } from "./inlining.js";
import { PriorSearch, type Prior } from "./priors.js";
import { getElementConstraint, listAffineArguments, type SearchContext, type Site } from "./site.js";
import { listStatements } from "./statements.js";
import { createTermLister } from "./target-terms.js";

export interface DerivedHierarchy extends HierarchyProgram {
  readonly sites: readonly HierarchySite[];
}

function createSearchContext({ blocks }: TypedProgram, body: readonly Statement[]): SearchContext {
  const declarations = blocks.parameters.filter((statement) => statement.kind === "declare");
  const constraints = new Map(declarations.map(({ symbol, sizedType }) => [symbol, getElementConstraint(sizedType)]));
  const statements = listStatements(body);
  const dependencies = new Dependencies([...constraints.keys()], statements);
  return {
    constraints,
    dependencies,
    statements: statements.filter(({ controls }) => !dependencies.isDependent(...controls)),
  };
}

/** Whether the parameter is a fixed affine function of its unconstrained coordinates. */
function isUnbounded({ constraints, dependencies }: SearchContext, symbol: VariableSymbol): boolean {
  const constraint = constraints.get(symbol);
  if (constraint?.kind === "affine") return !dependencies.isDependent(...listAffineArguments(constraint));
  return constraint?.kind === "none" || constraint?.kind.startsWith("sum_to_zero") === true;
}

const uniteVariables = (sites: readonly Site[]): ParameterSet => uniteSets(sites.map(({ variables }) => variables));

/** Returns the effects, and all the priors of the parameters that could be reparameterised. */
function selectSites(context: SearchContext, priors: readonly Prior[]): { priors: Prior[]; effects: Site[] } {
  const filterUnbounded = (symbols: ParameterSet): ParameterSet =>
    new Set(symbols.values().filter((symbol) => isUnbounded(context, symbol)));
  const conditional = priors.filter(({ hyperparameters }) => hyperparameters.size > 0);
  const latents = filterUnbounded(uniteVariables(priors.filter(({ isLocationScale }) => isLocationScale))).difference(
    uniteVariables(conditional),
  );
  const priorArguments = new Set(priors.flatMap(({ term }) => matchLibraryCall(term)[1]));
  const effects = new EffectSearch(context, latents, priorArguments).findEffects();
  const locations = filterUnbounded(uniteSets(conditional.map(({ locations }) => locations)));
  const candidates = uniteSets([uniteVariables([...conditional, ...effects]), locations]);
  return { priors: priors.filter(({ variables }) => !variables.isDisjointFrom(candidates)), effects };
}

/** Returns undefined if `program` has no site. */
export function deriveHierarchyProgram(program: TypedProgram): DerivedHierarchy | undefined {
  const { blocks } = program;
  const body = inlineFunctions([...blocks["transformed parameters"], ...blocks.model]);
  const context = createSearchContext(program, body);
  const priorSearch = new PriorSearch(context);
  const { priors, effects } = selectSites(context, priorSearch.findPriors(createTermLister(body)));
  if (body.length === 0 || priors.length + effects.length === 0) return undefined;
  const listNames = (symbols: ParameterSet): string[] =>
    [...context.constraints.keys()].filter((symbol) => symbols.has(symbol)).map(({ name }) => name);
  const describeSite = (kind: HierarchySite["kind"], { variables, hyperparameters, scales }: Site): HierarchySite => ({
    kind,
    variables: listNames(variables),
    hyperparameters: listNames(hyperparameters),
    scales: listNames(scales),
  });
  return {
    ...assembleProgram(program, body, priors, effects),
    unconstrainedSymbols: priorSearch.unconstrainedSymbols,
    sites: [
      ...priors.map((prior) => describeSite("prior", prior)),
      ...effects.map((effect) => describeSite("effect", effect)),
    ],
  };
}
