import { type Block, type Message, ScriptedModel } from "../support/model";
import type { Sandbox } from "../support/sandbox";

export const FILE = "average.js";
export const BUG = "sum(numbers) / 2";
export const FIX = "sum(numbers) / numbers.length";
export const ORIGINAL = `export function average(numbers) {
  return ${BUG};
}

function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}
`;

/** The tool that the model called last, unless the call failed or the user rejected it. */
function finishedTool(messages: Message[]): string | undefined {
  const recent = messages.slice(messages.findLastIndex(({ role }) => role === "assistant"));
  const blocks = recent.flatMap(({ content }) => (Array.isArray(content) ? content : []));
  return blocks.some((block) => block.is_error) ? undefined : blocks.find((block) => block.type === "tool_use")?.name;
}

/** Writes the sample project, and starts a model that answers any prompt by proposing the fix. */
export function prepareSample(box: Sandbox): { path: string; model: ScriptedModel } {
  const path = box.write(FILE, ORIGINAL);
  const reply = (messages: Message[]): Block => {
    const tool = finishedTool(messages);
    if (tool === "Edit") return { text: "(Scripted model) The edit is on disk, as you accepted it." };
    if (!box.read(FILE).includes(BUG)) return { text: "(Scripted model) That one fix is all I know." };
    if (tool === "Read") return { tool: "Edit", input: { file_path: path, old_string: BUG, new_string: FIX } };
    return { tool: "Read", input: { file_path: path } };
  };
  return { path, model: new ScriptedModel(box, reply) };
}
