/** What `work` gives, or undefined if that takes longer than `ms`. The work itself goes on. */
export function within<Result>(ms: number, work: Promise<Result>): Promise<Result | undefined> {
  let timer: Timer;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
