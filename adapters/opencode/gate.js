// An OpenCode plugin that asks AgEnD before each tool call. `plugin.py` is the other end.
import { connect } from "node:net"

const { port, token, unset } = JSON.parse(process.env.AGEND_GATE)

// Not `fetch`, which obeys proxy variables and gives up while the person is still deciding.
const ask = (message) =>
  new Promise((resolve, reject) => {
    const chunks = []
    const socket = connect(port, "127.0.0.1")
    socket.on("data", (chunk) => chunks.push(chunk))
    socket.on("error", reject)
    socket.on("close", () => resolve(Buffer.concat(chunks).toString()))
    socket.write(`${token}${JSON.stringify(message)}\n`)
  }).then(JSON.parse)

export const AgendGate = async () => {
  await ask({}) // the greeting; if it fails, OpenCode goes on without this plugin
  let config = {}
  return {
    config: async (loaded) => {
      config = loaded
    },
    "tool.execute.before": async ({ tool }, { args }) => {
      for (const name of unset) delete process.env[name] // they were for the start alone
      const servers = Object.keys(config.mcp ?? {})
      const reply = await ask({ tool, args, servers }).catch(() => null)
      if (reply?.refusal !== null) {
        throw new Error(reply?.refusal ?? "This call did not run, because AgEnD was unreachable.")
      }
    },
  }
}
