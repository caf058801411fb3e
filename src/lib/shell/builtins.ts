import { readOptions } from "./options";
import { isKnown, locate, physical, type Survey, UNKNOWN } from "./paths";
import { type Scope, valuesOf } from "./scope";

function enter(scope: Scope, path: string): void {
  scope.variables.set("OLDPWD", [scope.cwd]);
  scope.cwd = path;
}

function destination(args: string[], scope: Scope, survey: Survey): string {
  const options = readOptions(args, { ordered: true });
  const [operand = valuesOf(scope, "HOME").join("")] = options.operands;
  const name = operand === "-" ? valuesOf(scope, "OLDPWD").join("") : operand;
  // Unlike the system, `cd` first tries taking `..` off the name by which it came.
  const logical = locate(scope.cwd, name || ".", true);
  if (!isKnown(logical)) return locate(scope.cwd, name);
  return !options.has("P") && survey.isFolder(logical) ? logical : physical(locate(scope.cwd, name));
}

/** Applies a builtin that changes the shell's folder or variables. False for any other command. */
export function runBuiltin(name: string, args: string[], scope: Scope, survey: Survey): boolean {
  switch (name) {
    case "cd":
      enter(scope, destination(args, scope, survey));
      return true;
    case "pushd": {
      const path = args.length === 0 ? (scope.folders.pop() ?? scope.cwd) : destination(args, scope, survey);
      scope.folders.push(scope.cwd);
      enter(scope, /^[+-][\dn]/.test(args[0] ?? "") ? UNKNOWN : path);
      return true;
    }
    case "popd":
      enter(scope, args.length > 0 ? UNKNOWN : (scope.folders.pop() ?? scope.cwd));
      return true;
    case "export":
      for (const arg of args) scope.exported.add(arg.split("=")[0] ?? "");
      return true;
    case "shift":
      scope.variables.set("@", valuesOf(scope, "@").slice(Number(args[0] ?? 1)));
      return true;
    case "set":
      if (args[0] === "--") scope.variables.set("@", args.slice(1));
      return true;
    case "printf":
      if (args[0] === "-v") scope.variables.delete(args[1] ?? "");
      return true;
    case "getopts":
    case "mapfile":
    case "read":
    case "readarray":
    case "unset":
      for (const arg of args) scope.variables.delete(arg);
      return true;
    default:
      return false;
  }
}
