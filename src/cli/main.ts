// Dispatches the command line to a command, and turns its outcome into an exit code.
import { COMMANDS, formatCommandHelp, formatGeneralHelp, getCommandFlags } from "./commands.js";
import { runToExitCode } from "./exit-code.js";
import { parseOptions, UsageError } from "./options.js";
import { readPackageJson } from "./package-json.js";

function printText(text: string): true {
  console.log(text);
  return true;
}

/** If the first argument is a program, the rest are CmdStan's arguments. */
const isProgram = (word: string): boolean => /\.stan$/i.test(word);

async function dispatchCommand([name, ...args]: string[]): Promise<boolean | number> {
  if (name === "--version") return printText(readPackageJson().version);
  if (["help", "--help", "-h"].includes(name))
    return printText(Object.hasOwn(COMMANDS, args[0]) ? formatCommandHelp(args[0]) : formatGeneralHelp());
  if (isProgram(name)) return (await import("./cmdstan/run.js")).runCmdStanStyle(name, args);
  if (!Object.hasOwn(COMMANDS, name))
    throw new UsageError(`There is no command "${name}". The commands are ${Object.keys(COMMANDS).join(", ")}.`);

  const command = COMMANDS[name];
  const { paths, options } = parseOptions(args, getCommandFlags(command));
  if (options.help) return printText(formatCommandHelp(name));
  if (paths.length === 0 && !command.operand.startsWith("["))
    throw new UsageError(`${name} needs ${command.operand.replace(/\.\.\.$/, "")}.`);
  if (paths.length > 1 && !command.operand.endsWith("..."))
    throw new UsageError(`${name} takes one ${command.operand}, but is also given ${paths[1]}.`);
  for (const flag of command.requiredFlags ?? []) if (!options[flag]) throw new UsageError(`${name} needs --${flag}.`);
  return (await command.load()).runCommand(paths, options);
}

export async function main(args: string[]): Promise<number> {
  if (args.length === 0) {
    console.error(formatGeneralHelp());
    return 2;
  }
  const commandPrefix = Object.hasOwn(COMMANDS, args[0]) || isProgram(args[0]) ? `${args[0]} ` : "";
  return runToExitCode(() => dispatchCommand(args), `See "stants ${commandPrefix}--help".`);
}
