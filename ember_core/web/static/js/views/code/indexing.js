// Starting the server's indexing job, and a progress bar that follows it.

import { get, post } from "../../lib/api.js";
import { dialog, field } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { counted, number } from "../../lib/format.js";
import { go } from "../../lib/router.js";
import { report, toast } from "../../lib/toast.js";
import { notice } from "../../lib/ui.js";

const POLL_MS = 400;
const STAGES = { clone: "Cloning", files: "Reading files", vectors: "Embedding" };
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
    let searchable = false;
    try {
      for (; job.state === "running"; job = await get("code/job")) {
        fill(this.element, bar(job));
        if (job.stage === "vectors" && !searchable) {
          searchable = true; // by keyword, long before the embedding ends
          report(this.#updated);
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
    if (job.state !== "done") return;
    const { files, changed } = job.result;
    toast(`Indexed ${counted(files, "file")}${changed < files ? `; ${number(changed)} had changed` : ""}.`);
    if (job.loaded && job.loaded !== this.#repo) go("code/map", { repo: job.loaded });
    else await this.#updated();
  }
}

function bar({ stage, done, total }) {
  return h(
    "label.progress",
    h("span", STAGES[stage] ?? stage),
    h("progress", total ? { max: total, value: done } : {}),
    total > 0 && h("span.muted", `${number(done)} of ${number(total)}`),
  );
}
