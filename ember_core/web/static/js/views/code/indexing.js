// Starting the server's indexing job, and a progress bar that follows it.

import { get, post } from "../../lib/api.js";
import { dialog, field } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { counted, number } from "../../lib/format.js";
import { go } from "../../lib/router.js";
import { report, toast } from "../../lib/toast.js";
import { button, notice } from "../../lib/ui.js";

const POLL_MS = 400;
const STAGES = { clone: "Fetching", files: "Reading files", vectors: "Embedding" };
let endUnseen = false; // a job may end while another view is open

export class Indexing {
  element = h("");
  #repo;
  #signal;
  #updated;
  #following = false;

  constructor(repo, signal, updated) {
    this.#repo = repo;
    this.#signal = signal;
    this.#updated = updated;
    report(async () => {
      const job = await get("code/job");
      if (job.state === "running" || endUnseen) await this.#follow(job);
    });
  }

  async start(what = { repo: this.#repo }) {
    const job = await post("code/job", what);
    report(() => this.#follow(job));
  }

  askForUrl() {
    const url = h("input", { type: "url", required: true, placeholder: "https://github.com/owner/repo" });
    const about = h(
      "p.muted",
      "Ember makes a shallow copy in its own folder, without your git credentials, and runs none of its code.",
    );
    const submit = () => this.start({ url: url.value });
    dialog("Explore a public repository", [field("Address", url, "/tree/<branch> may follow"), about], {
      label: "Load",
      submit,
    });
  }

  async #follow(job) {
    if (this.#following) return;
    this.#following = endUnseen = true;
    const progress = h("");
    fill(
      this.element,
      h(
        ".progress",
        progress,
        button("Cancel", () => post("code/job/cancel")),
      ),
    );
    let searchable = false;
    try {
      for (; job.state === "running"; job = await get("code/job")) {
        fill(progress, bar(job));
        if (job.stage === "vectors" && !searchable) {
          searchable = true; // by keyword, long before the embedding ends
          report(() => this.#updated({ ended: false }));
        }
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        if (this.#signal.aborted) return;
      }
      if (this.#signal.aborted) return;
      endUnseen = false;
    } finally {
      this.#following = false;
      fill(this.element, job.state === "failed" && notice(job.error, "bad"));
    }
    if (job.state === "failed" || job.state === "idle") return;
    toast(job.state === "done" ? outcome(job.result) : "Cancelled.");
    if (job.loaded && job.loaded !== this.#repo) go("code/map", { repo: job.loaded });
    else await this.#updated({ ended: true });
  }
}

function outcome({ files, changed, removed }) {
  const news = [
    changed > 0 && `${number(changed)} new or changed`,
    removed > 0 && `${number(removed)} removed`,
  ];
  const told =
    changed === files && !removed ? "" : `: ${news.filter(Boolean).join(", ") || "all up to date"}`;
  return `Indexed ${counted(files, "file")}${told}.`;
}

function bar({ stage, done, total }) {
  return h(
    "label",
    h("span", STAGES[stage] ?? stage),
    h("progress", total ? { max: total, value: done } : {}),
    total > 0 && h("span.muted", `${number(done)} of ${number(total)}`),
  );
}
