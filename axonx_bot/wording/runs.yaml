# Tasks
state.queued: ["🕒 Queued", "🕒 排队中"]
state.running: ["▶️ Running", "▶️ 运行中"]
state.unreachable: ["🔌 Its machine does not answer; it may still be running", "🔌 所在机器无响应，任务可能仍在运行"]
state.succeeded: ["✅ Succeeded", "✅ 成功"]
state.failed: ["❌ Failed", "❌ 失败"]
state.cancelled: ["🛑 Cancelled", "🛑 已取消"]
state.interrupted: ["🔌 Ended by a stop or restart of AxonX", "🔌 因 AxonX 停止或重启而中断"]
state.replaced: ["♻️ Replaced by another run", "♻️ 已被另一次运行取代"]
state.deleted: ["🗑️ Deleted", "🗑️ 已删除"]
state.detached:
  - "▶️ Running, but AxonX was restarted and no longer manages it, so it cannot be cancelled"
  - "▶️ 运行中，但 AxonX 已重启且不再管理它，因此无法取消"
ended.succeeded: ["succeeded.", "已成功。"]
ended.failed: ["failed.", "失败了。"]
ended.cancelled: ["was cancelled.", "已取消。"]
ended.interrupted: ["was ended by a stop or restart of the AxonX service.", "因 AxonX 服务停止或重启而中断。"]
ended.replaced:
  - "was replaced by another run under the same name before I saw how it ended."
  - "在我得知结果之前，已被同名的另一次运行取代。"
ended.deleted: ["was deleted before I saw how it ended.", "在我得知结果之前已被删除。"]
time.seconds: ["{seconds} s", "{seconds} 秒"]
time.minutes: ["{minutes} min", "{minutes} 分钟"]
time.hours: ["{hours} h {minutes} min", "{hours} 小时 {minutes} 分钟"]
log.cut: ["[Only the last {megabytes} MB of this log follow.]", "[以下仅为日志的最后 {megabytes} MB。]"]
log.empty: ["The log is empty.", "日志为空。"]
log.gone: ["That run has been deleted or replaced, and its log with it.", "那次运行已被删除或取代，日志也随之消失。"]

# When AxonX gives no answer
axonx.unreachable: ["AxonX is not reachable", "AxonX 无法连接"]
axonx.silent: ["AxonX did not answer", "AxonX 没有响应"]
axonx.failed: ["AxonX failed (HTTP {status})", "AxonX 出错（HTTP {status}）"]
axonx.machine_silent: ["The machine did not answer", "该机器没有响应"]
axonx.token:
  - "The bot's token for AxonX is missing or wrong; check AXONX_SERVICE_TOKEN"
  - "机器人访问 AxonX 的令牌缺失或有误，请检查 AXONX_SERVICE_TOKEN"
axonx.no_machine: ["Unknown machine. The machines are: {machines}", "未知的机器。可用的机器：{machines}"]
axonx.unreadable: ["AxonX gave an answer that I cannot read", "无法理解 AxonX 的回复"]
