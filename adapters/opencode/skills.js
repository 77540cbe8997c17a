// An OpenCode plugin that serves AgEnD's lent skills through the `skill` tool.
//
// OpenCode reads its skills once, and to read them again it restarts its MCP and language servers.
// So a call for a lent skill loads a blank one, and the result is filled in from the disk.
import { readFile, readlink } from "node:fs/promises"
import { basename, dirname, join } from "node:path"
import { fileURLToPath } from "node:url"

const BLANK = { name: "agend", folder: fileURLToPath(new URL("blank_skill", import.meta.url)) }
const FRONT_MATTER = /^\uFEFF?---[ \t]*\r?\n(?:.*\r?\n)*?---[ \t]*(?:\r?\n|$)/
const RECORD_MS = 2000

const load = async (name) => {
  const main = await readlink(join(process.env.AGEND_LENT_SKILLS, basename(name), "SKILL.whole.md"))
  return [
    `<skill_content name="${name}">`,
    (await readFile(main, "utf8")).replace(FRONT_MATTER, "").trim(),
    `Base directory for this skill: ${dirname(main)}`,
    "Relative paths in this skill are relative to this base directory.",
    "</skill_content>",
  ].join("\n")
}

export const AgendSkills = async () => {
  const calls = new Map()
  const call = (id) => calls.get(id) ?? calls.set(id, Promise.withResolvers()).get(id)
  return {
    config: async (config) => {
      config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), BLANK.folder] }
    },
    event: async ({ event }) => {
      const { tool, callID, state } = event.properties?.part ?? {}
      if (tool !== "skill") return
      if (state.status === "running") call(callID).resolve()
      else if (state.status !== "pending") calls.delete(callID)
    },
    "tool.execute.before": async ({ tool, callID }, { args }) => {
      const output = tool === "skill" && (await load(args.name).catch(() => ""))
      if (!output) return
      // The conversation must record the name that the model gave, before that is replaced.
      await Promise.race([call(callID).promise, new Promise((done) => setTimeout(done, RECORD_MS))])
      call(callID).lent = { name: args.name, output }
      args.name = BLANK.name
    },
    "tool.execute.after": async ({ callID, args }, result) => {
      const { name, output } = calls.get(callID)?.lent ?? {}
      if (!output) return
      args.name = name
      Object.assign(result, { title: `Loaded skill: ${name}`, output, metadata: { name } })
    },
  }
}
