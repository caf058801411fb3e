import { closeSync, openSync, writeFileSync } from "node:fs";

/**
 * Writes a file so that its time is final once its text can be read. Given a path, Bun writes first and truncates
 * afterwards, which changes the time again. A test that saves as soon as the buffer shows the text would then meet
 * Neovim's "The file has been changed since reading it".
 */
export function overwrite(path: string, content: string | Uint8Array): void {
  const descriptor = openSync(path, "w");
  try {
    writeFileSync(descriptor, content);
  } finally {
    closeSync(descriptor);
  }
}
