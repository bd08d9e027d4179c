// Assigns each value a JavaScript identifier: the name in the Stan program, unless that is reserved or in use.

const RESERVED = `arguments await break case catch class const continue debugger default delete do else enum eval export
extends false finally for function if implements import in instanceof interface let new null package private protected
public return static super switch this throw true try typeof undefined var void while with yield async of type
Infinity NaN Boolean Math host heap location library reals ints adjoints`.split(/\s+/);

export class NameScope {
  private readonly taken = new Set<string>();
  private readonly names = new Map<object, string>();
  private readonly nextSuffix = new Map<string, number>();

  constructor(
    private readonly outer?: NameScope,
    reserved: Iterable<string> = outer ? [] : RESERVED,
  ) {
    for (const name of reserved) this.taken.add(name);
  }

  private isTaken(name: string): boolean {
    return this.taken.has(name) || (this.outer?.isTaken(name) ?? false);
  }

  private getNextSuffix(stem: string): number {
    return this.nextSuffix.get(stem) ?? this.outer?.getNextSuffix(stem) ?? 2;
  }

  /** Returns a name, derived from `hint`, that shadows no other in scope. */
  createName(hint: string): string {
    const stem = hint.replace(/\W/g, "_");
    let name = stem;
    let suffix = this.getNextSuffix(stem);
    while (this.isTaken(name)) name = `${stem}${/\d$/.test(stem) ? "_" : ""}${suffix++}`;
    this.nextSuffix.set(stem, suffix);
    this.taken.add(name);
    return name;
  }

  define(subject: object, hint: string): string {
    this.names.set(subject, this.createName(hint));
    return this.names.get(subject)!;
  }

  find(subject: object): string | undefined {
    return this.names.get(subject) ?? this.outer?.find(subject);
  }
}
