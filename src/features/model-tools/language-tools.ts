import { z } from "zod";
import type { Workspace } from "../../core/workspace/workspace";
import type { Editor } from "../../transport/nvim/editor";
import { type Inquiry, inquiryTool, type Place, type Subject } from "./lookup";
import { CallItems, Calls, Hovers, Locations, pathOf } from "./lsp";
import { listing, oneLine } from "./output";
import { documentSymbols, File, locate, Target, workspaceSymbols } from "./target";
import type { ModelTool } from "./tool";

const MAX_CALL_ITEMS = 3;

async function places(inquiry: Inquiry, method: string, subject: Subject, params?: object): Promise<Place[]> {
  const results = await inquiry.ask(`textDocument/${method}`, Locations, subject, params);
  return results.map(({ item, encoding }) => ({ path: pathOf(item.uri), start: item.range?.start, encoding }));
}

async function hover(inquiry: Inquiry, subject: Subject): Promise<string> {
  const [hovers, definitions] = await Promise.all([
    inquiry.ask("textDocument/hover", Hovers, subject),
    places(inquiry, "definition", subject).catch(() => []),
  ]);
  // A hover quotes the definition's comments, and often its value.
  if (definitions.some(({ path }) => inquiry.isExcluded(path)))
    throw new Error("That symbol is defined in an excluded file.");
  return [...new Set(hovers.flatMap(({ item }) => item.contents))].join("\n\n") || "No information there.";
}

async function calls(inquiry: Inquiry, subject: Subject, direction: "incoming" | "outgoing"): Promise<string> {
  const items = await inquiry.ask("textDocument/prepareCallHierarchy", CallItems, subject);
  if (items.length === 0) return "That is no function or method.";
  const roots = inquiry.allowed(items.map((root) => ({ ...root, path: pathOf(root.item.uri) })));
  const found = roots.slice(0, MAX_CALL_ITEMS).map(async ({ item, server }) => {
    const results = await inquiry.ask(`callHierarchy/${direction}Calls`, Calls, { buf: subject.buf, server }, { item });
    return results.flatMap(({ item: { from, to, fromRanges }, encoding }): Place[] => {
      const other = from ?? to;
      if (!other) return [];
      const ranges = from && fromRanges.length > 0 ? fromRanges : [other.selectionRange];
      return ranges.map(({ start }) => ({ path: pathOf(other.uri), start, encoding, label: other.name }));
    });
  });
  return inquiry.list((await Promise.all(found)).flat(), `No ${direction} calls found.`);
}

/** The tools that ask the user's language servers. */
export function languageTools(editor: Editor, workspace: Workspace): ModelTool[] {
  const tool = inquiryTool(editor, workspace);
  return [
    tool(
      "definition",
      "Find where a symbol is defined, with the user's language server",
      Target,
      async (target, inquiry) =>
        inquiry.list(await places(inquiry, "definition", await locate(inquiry, target)), "No definition found."),
    ),
    tool(
      "references",
      "Find every use of a symbol, with the user's language server. More exact than a text search",
      Target,
      async (target, inquiry) => {
        const params = { context: { includeDeclaration: true } };
        return inquiry.list(
          await places(inquiry, "references", await locate(inquiry, target), params),
          "No references found.",
        );
      },
    ),
    tool(
      "hover",
      "Get a symbol's type and documentation from the user's language server",
      Target,
      async (target, inquiry) => hover(inquiry, await locate(inquiry, target)),
    ),
    tool(
      "document_symbols",
      "List the symbols of a file, nested and with their lines, from the user's language server",
      z.object({ file: File }),
      async ({ file }, inquiry) => {
        const path = inquiry.path(file);
        const symbols = await documentSymbols(inquiry, path, await inquiry.served(path));
        const entries = symbols.map(
          ({ depth, start, lastLine, label }) =>
            `${"  ".repeat(depth)}${(start?.line ?? 0) + 1}-${(lastLine ?? 0) + 1}: ${oneLine(label)}`,
        );
        return listing([...new Set(entries)], "No symbols found.");
      },
    ),
    tool(
      "workspace_symbols",
      "Search the whole project for symbols by name, with the user's language servers",
      z.object({
        query: z.string().min(1).describe("A name, or a part of one"),
        file: File.optional().describe("Any file in the language to search: it starts that server if need be"),
      }),
      async ({ query, file }, inquiry) => {
        const buf = file ? await inquiry.served(inquiry.path(file)) : undefined;
        return inquiry.list(await workspaceSymbols(inquiry, query, buf), "No symbols found.");
      },
    ),
    tool(
      "call_hierarchy",
      "List the callers of a function (incoming), or the functions that it calls (outgoing)",
      Target.extend({ direction: z.enum(["incoming", "outgoing"]).default("incoming") }),
      async (target, inquiry) => calls(inquiry, await locate(inquiry, target), target.direction),
    ),
  ];
}
