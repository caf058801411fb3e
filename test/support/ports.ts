/** Takes a loopback port (0: any), or gives undefined if it is in use. */
export function occupy(port = 0): { port: number; stop(): void } | undefined {
  try {
    const listener = Bun.listen({ hostname: "127.0.0.1", port, exclusive: true, socket: { data() {} } });
    return { port: listener.port, stop: () => listener.stop(true) };
  } catch (error) {
    if ((error as { code?: string }).code === "EADDRINUSE") return undefined;
    throw error;
  }
}

export function isFree(port: number): boolean {
  const listener = occupy(port);
  listener?.stop();
  return listener !== undefined;
}

/** A `port_range` of free ports. It lies below the plugin's default range, where other tests' servers are. */
export function freeRange(size = 1): { min: number; max: number } {
  for (;;) {
    const min = 2000 + Math.floor(Math.random() * 7900);
    if (Array.from({ length: size }, (_, i) => min + i).every(isFree)) return { min, max: min + size - 1 };
  }
}
