import { join } from "node:path";
import { keyOf } from "../../src/lib/store/project-folders";
import { pathsInFolder } from "../../src/lib/system/files";
import { stateFolderOf } from "./history";
import type { Sandbox } from "./sandbox";
import { until } from "./until";

export const spansOf = (box: Sandbox) => join(stateFolderOf(box), "commits", keyOf(box.project));

export const openSpans = (box: Sandbox) => pathsInFolder(join(spansOf(box), "open"));

/** From then on, a commit counts as the user's. */
export const noSpans = (box: Sandbox) => until("the spans' end", () => !openSpans(box).length);
