import { basename } from "node:path";
import type { Foundation } from "../core/foundation";
import { History } from "../core/history/history";
import { HISTORY } from "../core/history/schema";
import { Store, storePath } from "../lib/store/store";

/** state.db and the history. Each is opened at its first use. */
export function openStores({ editor, hello, undo }: Foundation): { store: Store; history: History } {
  // A full or read-only disk stops both files, and the user needs to hear of it once.
  let isTold = false;
  const warn = (text: string, isUnwritable: boolean): void => {
    if (!(isUnwritable && isTold)) editor.notify("warn", text);
    isTold ||= isUnwritable;
  };
  const [store, log] = [new Store(storePath(), warn), new Store(storePath(HISTORY), warn, { format: HISTORY })];
  undo.defer(() => store.close());
  undo.defer(() => log.close());
  // The name of Neovim's temporary folder is random, and stays the same when the binary restarts.
  return { store, history: new History(log, `${basename(hello.temp_dir)} ${hello.pid}`) };
}
