import { z } from "zod";
import { messageOf } from "../system/errors";

export const MAX_JSON_DEPTH = 200;

/** `JSON.parse` for outside text. It refuses deep nesting first, and never quotes the text in an error. */
export function parseJson(text: string): unknown {
  if (isTooDeep(text)) throw new Error(`The JSON is nested too deep: the limit is ${MAX_JSON_DEPTH} levels.`);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error("The message is not valid JSON.");
  }
}

/** A route that takes JSON and gives JSON. A body that does not fit the schema gets status 400, with the cause. */
export function jsonRoute<Body>(
  schema: z.ZodType<Body>,
  answer: (body: Body, request: Request) => object | Promise<object>,
): (request: Request) => Promise<Response> {
  return async (request) => {
    let body: Body;
    try {
      body = schema.parse(parseJson(await request.text()));
    } catch (error) {
      return new Response(error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error), { status: 400 });
    }
    return Response.json(await answer(body, request));
  };
}

function isTooDeep(text: string): boolean {
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') at = endOfString(text, at);
    else if (char === "]" || char === "}") depth--;
    else if ((char === "[" || char === "{") && ++depth > MAX_JSON_DEPTH) return true;
  }
  return false;
}

function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let slashes = 0;
    while (text[at - 1 - slashes] === "\\") slashes++;
    if (slashes % 2 === 0) return at;
  }
  return text.length;
}
