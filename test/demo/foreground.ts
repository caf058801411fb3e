/** Gives the terminal to a program. Signals go on to it, so that the caller lives to clean up. */
export async function foreground(command: string[], cwd: string, env: Record<string, string | undefined>) {
  const child = Bun.spawn(command, { cwd, env, stdio: ["inherit", "inherit", "inherit"] });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  return (await child.exited) === 0;
}
