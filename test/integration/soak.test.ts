import { expect, test } from "bun:test";
import { soak } from "../soak/soak";
import { FAULTS } from "../soak/world";
import "../support";

test("a short soak, with each kind of fault, loses nothing and leaves nothing", async () => {
  const counts = await soak(1, (sofar) => (sofar.steps ?? 0) < 60 || FAULTS.some((fault) => !sofar[fault]));
  for (const name of ["lines typed in proposals", "answers: FILE_SAVED", "reverts", "mentions"]) {
    expect(counts[name], name).toBeGreaterThan(0);
  }
});
