import { isRunning } from "../support/processes";
import { Sandbox } from "../support/sandbox";
import { PATIENCE, until } from "../support/until";
import { STEPS } from "./steps";
import { FAULTS, World } from "./world";

const FAULT_ONE_IN = 20;

/** Runs random steps under faults, and gives the counts. The seed fixes the choices; the races are the machine's. */
export async function soak(seed: number, goesOn: (counts: Record<string, number>) => boolean) {
  await using box = new Sandbox();
  const world = new World(box, seed * 1e7);
  await world.start();
  while (goesOn(world.counts)) {
    const [number, name] = [world.count("steps"), world.pick(Object.keys(STEPS))];
    let trail = name;
    const step = async () => {
      for await (const _ of STEPS[name]!(world, world.pick(world.paths))) {
        if (!world.fault && world.random(FAULT_ONE_IN) === 0) world.strike(world.pick(FAULTS));
        trail += world.fault && !trail.includes(world.fault) ? `, ${world.fault}` : ".";
      }
      if (world.fault) await world.recover();
      await world.check();
    };
    const { promise: hung, reject } = Promise.withResolvers<never>();
    const watchdog = setTimeout(() => reject(new Error("it hangs")), PATIENCE + 5000);
    try {
      await Promise.race([step(), hung]);
    } catch (error) {
      const notes = await Promise.race([world.editor.notes(), Bun.sleep(1000)]);
      throw new Error(
        `Seed ${seed}, step ${number} (${trail}): ${(error as Error).message}\nMessages: ${JSON.stringify(notes)}`,
        { cause: error },
      );
    } finally {
      clearTimeout(watchdog);
    }
  }
  const sidecars = world.editor.sidecars();
  await world.editor.keys(":qa!<CR>");
  await until(
    "Neovim, the binary and the lock file to go",
    () => world.editor.hasExited && !sidecars.some(isRunning) && !box.locks().length,
  );
  return world.counts;
}
