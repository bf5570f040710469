// Repeats a task while someone can see the page.

export class Poll {
  #task;
  #timer = 0;
  #isOn = false;
  #isRunning = false;
  #isWantedAgain = false;

  /** @param {() => Promise<number>} task Gives the milliseconds until its next run. */
  constructor(task) {
    this.#task = task;
    document.addEventListener("visibilitychange", () => void this.#run());
  }

  /** Runs it now, or after the run that is under way, and from then on. */
  start() {
    this.#isOn = true;
    this.#isWantedAgain = true;
    void this.#run();
  }

  stop() {
    this.#isOn = false;
  }

  async #run() {
    if (!this.#isOn || this.#isRunning || document.hidden) return;
    clearTimeout(this.#timer);
    this.#isRunning = true;
    this.#isWantedAgain = false;
    const pauseMs = await this.#task().finally(() => (this.#isRunning = false));
    this.#timer = setTimeout(() => void this.#run(), this.#isWantedAgain ? 0 : pauseMs);
  }
}
