// npm run soak [-- --seconds N --seed N]
import { parseArgs } from "node:util";
import { provideNeovim } from "../support/toolchain/install";
import { build, task } from "../support/toolchain/task";
import { soak } from "./soak";

await task(async () => {
  const { values } = parseArgs({ options: { seconds: { type: "string" }, seed: { type: "string" } } });
  const [seconds, seed] = [Number(values.seconds ?? 600), Number(values.seed ?? Date.now() % 1_000_000)];
  if (!(seconds > 0 && Number.isInteger(seed)))
    throw new Error("Give --seconds a number above 0, and --seed a whole number.");
  console.log(`Soaking ${await provideNeovim(process.env.NVIM_VERSION)} for ${seconds} s with seed ${seed}`);
  await build();
  const end = performance.now() + seconds * 1000;
  const counts = await soak(seed, () => performance.now() < end);
  for (const name of Object.keys(counts).sort()) console.log(`${String(counts[name]).padStart(7)}  ${name}`);
  console.log("Nothing typed was lost, no request was answered twice or left open, and nothing stale was left.");
  return true;
});
