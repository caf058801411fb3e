import { basename } from "node:path";
import { isRunning } from "../support/processes";
import { Sandbox } from "../support/sandbox";
import { PATIENCE, until } from "../support/until";
import { STEPS } from "./steps";
import { FAULTS, World } from "./world";

const FAULT_ONE_IN = 20;
const SCENE = `return { messages = _G.notes, quickfix = vim.fn.getqflist(), buffer = vim.fn.getbufline(vim.fn.winbufnr(1), 1, "$") }`;

/** Runs random steps under faults, and gives the counts. The seed fixes the choices; the races are the machine's. */
export async function soak(seed: number, goesOn: (counts: Record<string, number>) => boolean) {
  await using box = new Sandbox();
  const world = new World(box, seed * 1e7);
  await world.start();
  const earlier: string[] = [];
  while (goesOn(world.counts)) {
    const [number, name] = [world.count("steps"), world.pick(Object.keys(STEPS))];
    const path = world.pick(world.paths);
    let trail = `${name} ${basename(path)}`;
    const step = async () => {
      for await (const _ of STEPS[name]!(world, path)) {
        if (!world.fault && world.random(FAULT_ONE_IN) === 0) world.strike(world.pick(FAULTS));
        trail += world.fault && !trail.includes(world.fault) ? `, ${world.fault}` : ".";
      }
      if (world.fault) await world.recover();
      await world.check();
      if (earlier.push(trail) > 30) earlier.shift();
    };
    const { promise: hung, reject } = Promise.withResolvers<never>();
    const watchdog = setTimeout(() => reject(new Error("it hangs")), PATIENCE + 5000);
    try {
      await Promise.race([step(), hung]);
    } catch (error) {
      const scene = await Promise.race([world.editor.lua(SCENE), Bun.sleep(1000)]);
      throw new Error(
        `Seed ${seed}, step ${number} (${trail}): ${(error as Error).message}\nBefore it: ${earlier.join(" | ")}\n${JSON.stringify(scene)}`,
        { cause: error },
      );
    } finally {
      clearTimeout(watchdog);
    }
  }
  const binaries = world.editor.binaries();
  await world.editor.keys(":qa!<CR>");
  await until(
    "Neovim, the binary and the lock file to go",
    () => world.editor.hasExited && !binaries.some(isRunning) && !box.locks().length,
  );
  return world.counts;
}
