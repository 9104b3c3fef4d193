// Ember's plugin for OpenCode, written by `ember install-hooks opencode`, which replaces any edits.
// It passes OpenCode's events to Ember's hooks, in the form that other clients send.
import { execFile } from "node:child_process";

const HOOKS = {};

const GONE = "Ember cannot start. Run `ember doctor` or, if you uninstalled it, delete OpenCode's plugins/ember.js.";
const attended = !process.argv.some((word) => ["run", "serve", "acp", "github"].includes(word));

export const Ember = async ({ client, directory }) => {
  const sessions = new Map(); // by id: the fields that name it, and what is kept between its events
  const created = new Map(); // by id: the parent's id, for sessions that began in this process
  const running = new Set();

  /** Runs one hook, and gives its context for the model. It never fails. */
  function fire(event, session, fields = {}) {
    const { command, args, timeout } = HOOKS[event];
    const payload = { hook_event_name: event, cwd: directory, attended, ...session.names, ...fields };
    const done = new Promise((resolve) => {
      const options = { timeout: timeout * 1000, windowsHide: true };
      const child = execFile(command, args, options, (error, stdout) => {
        resolve(error && event === "SessionStart" ? JSON.stringify({ systemMessage: GONE }) : stdout);
      });
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify(payload));
    })
      .then((stdout) => {
        const { systemMessage: message, hookSpecificOutput } = JSON.parse(stdout || "{}");
        if (message) client.tui.showToast({ body: { message, variant: "info", duration: 10000 } }).catch(() => {});
        return hookSpecificOutput?.additionalContext ?? "";
      })
      .catch(() => "")
      .finally(() => running.delete(done));
    running.add(done);
    return done;
  }

  /** Starts following a session, and gives its briefing. */
  async function start(id) {
    const found = created.has(id) ? null : await client.session.get({ path: { id } }).catch(() => null);
    const parent = created.get(id) ?? found?.data?.parentID;
    const names = parent ? { session_id: sessions.get(parent)?.names.session_id ?? parent, agent_id: id } : { session_id: id };
    sessions.set(id, { names });
    const source = created.has(id) ? "startup" : "resume";
    return fire(parent ? "SubagentStart" : "SessionStart", sessions.get(id), { source });
  }

  const main = (id) => (sessions.get(id)?.names.agent_id ? undefined : sessions.get(id));

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const briefing = sessions.has(sessionID) ? "" : await start(sessionID);
      const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
      const recalled = await fire("UserPromptSubmit", sessions.get(sessionID), { prompt });
      const text = [briefing, recalled].filter(Boolean).join("\n");
      const id = `${parts.at(-1)?.id}e`; // parts are ordered by id
      if (text && parts.length) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      if (!sessions.has(sessionID) || !result) return;
      const isMcp = Array.isArray(result.content);
      const text = await fire("PostToolUse", sessions.get(sessionID), {
        tool_name: isMcp ? `mcp_${tool}` : tool,
        tool_input: args,
        tool_response: isMcp ? result.content.map((part) => part.text) : result.output,
        exit_code: result.metadata?.exit,
        answers: result.metadata?.answers,
      });
      if (text && isMcp) result.content.push({ type: "text", text });
      else if (text) result.output += `\n\n${text}`;
    },

    "shell.env": async (_input, { env }) => {
      env.EMBER_IN_AGENT = "1"; // an OpenCode that the agent starts is not a person's
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      if (main(sessionID)) main(sessionID).reply = text;
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      if (main(sessionID)) await fire("PreCompact", main(sessionID));
    },

    // No message of the user's need follow a compaction, so that briefing goes into the system prompt.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const briefing = await main(sessionID)?.briefing;
      if (briefing) system.push(briefing);
    },

    event: async ({ event: { type, properties } }) => {
      const session = main(properties?.sessionID);
      if (type === "session.created") created.set(properties.info.id, properties.info.parentID);
      if (type === "session.compacted" && session) session.briefing = fire("SessionStart", session, { source: "compact" });
      if (type === "session.idle" && session) await fire("Stop", session, { last_assistant_message: session.reply });
    },

    dispose: async () => {
      await Promise.all(running);
      await Promise.all([...sessions.keys()].filter(main).map((id) => fire("SessionEnd", main(id))));
    },
  };
};
