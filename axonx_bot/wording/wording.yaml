# Each phrase in English, then in Chinese.

# Access and limits
access.user:
  - "Sorry, you are not allowed to use this bot. Ask whoever runs it to add you to access.users."
  - "抱歉，你没有使用此机器人的权限。请联系管理员把你加入 access.users。"
access.channel: ["Sorry, I am not set up to work in this conversation.", "抱歉，我没有被允许在这个会话里工作。"]
access.unknown:
  - "Slack would not tell me whether you may use this bot, so I did nothing. Please try again."
  - "无法从 Slack 确认你的权限，所以没有处理。请再试一次。"
limit.rate:
  - "I did not take that message: the limit is {limit} a minute from one person. Please send it again shortly."
  - "这条消息没有被接收：每人每分钟最多 {limit} 条。请稍后重发。"
limit.waiting:
  - "I did not take that message: {limit} are already waiting in this thread. Please send it again once they are answered."
  - "这条消息没有被接收：本话题已有 {limit} 条在排队。请等它们得到回复后重发。"

# Control words, of which both languages always work
word.stop: ["stop", "停止 停 停下"]
word.mute: ["mute", "静音"]
word.forget: ["forget", "忘记 忘掉"]
word.trace: ["trace", "追踪 轨迹"]
word.help: ["help", "帮助"]
control.nothing_to_stop:
  - "I am not working on anything here. To stop a Task, use the Cancel button on its card."
  - "我现在没有在处理任何消息。要停止任务，请点任务卡片上的“取消”。"
control.mute: ["Muted. Mention me when you want me back in this thread.", "已静音。需要我时请再 @ 我。"]
control.forget:
  - "I have deleted this thread's session and the text that I stored. The audit trail and running Tasks stay."
  - "已删除本话题的会话和我保存的文字。审计记录和运行中的任务保持不变。"
control.forget_where:
  - "I deleted nothing. Each thread is its own session, so say `forget` inside the thread that I should forget."
  - "没有删除任何内容。每个话题是一个独立的会话，请在要忘记的话题里说 `忘记`。"
control.forget_busy:
  - "I am still answering here. Say `stop` or wait, then say `forget` again."
  - "我还在回复。请先说 `停止` 或稍等，再说 `忘记`。"
control.help:
  - "Mention me or send me a direct message, then just reply in the thread. I read the workspace freely, and nothing is submitted or cancelled until a person presses Approve.\n• `stop` interrupts my answer. It never cancels a Task.\n• `mute` keeps me quiet here until I am mentioned again.\n• `forget` deletes this thread's session and stored text, but not the audit trail.\n• `trace` shows the steps of my last turn.\n• `/axonx help` lists the commands that need no model."
  - "@ 我或私信我，之后直接在话题里回复即可。我可以随时查看工作区，但提交和取消都要有人点“批准”才会执行。\n• `停止`：打断我的回复，不会取消任务。\n• `静音`：在再次被 @ 之前，我不在这里发言。\n• `忘记`：删除本话题的会话和已保存的文字，审计记录除外。\n• `追踪`：显示我上一轮的步骤。\n• `/axonx help`：列出不经过模型的命令。"

# How a turn ended
turn.empty: ["The model gave no answer. Please ask again.", "模型没有给出回答，请再问一次。"]
turn.stopped: ["Stopped. Any Tasks keep running.", "已停止。任务不受影响。"]
turn.timed_out:
  - "That took too long, so I stopped. Please ask again, perhaps in smaller steps."
  - "处理时间过长，已停止。请重试，或把问题拆小。"
turn.crashed:
  - "I was cut off twice while answering that, so I gave up. Please send it again."
  - "回答这条消息时两次被中断，已放弃。请重新发送。"
turn.model_error:
  - "The model returned an error, so I could not finish. Please try again."
  - "模型返回了错误，未能完成。请再试一次。"
turn.bad_key:
  - "The model's API refused the key. Whoever runs the bot should check CLAUDE_CODE_API_KEY."
  - "模型接口拒绝了密钥，请管理员检查 CLAUDE_CODE_API_KEY。"
turn.turn_cap:
  - "I stopped because this turn reached its spending cap of ${per_turn}."
  - "本轮已达到 ${per_turn} 的费用上限，已停止。"
turn.day_cap:
  - "I cannot answer: today's spending cap of ${per_day} is used up. It starts again at midnight UTC. Cards and `/axonx` still work."
  - "今日 ${per_day} 的费用上限已用完，暂时无法回答，UTC 零点重置。卡片和 `/axonx` 仍可使用。"
turn.undelivered:
  - "Slack would not let me post my answer in your thread."
  - "Slack 不允许我在你的话题里发出回答。"
turn.new_session:
  - "I could not carry on this thread's session, so I started a new one from what the thread says."
  - "无法继续本话题原来的会话，已根据话题内容新建了一个。"
turn.waiting_for_axonx:
  - "AxonX is not reachable. I have your message, and will answer when it is back."
  - "AxonX 暂时无法连接。消息已收到，恢复后我会回复。"
turn.axonx_down:
  - "AxonX is not reachable, so I could not look at the workspace. Ask again when it is back."
  - "AxonX 暂时无法连接，没能查看工作区。恢复后请再问一次。"
turn.escalated:
  - "could you take a look? I will stay quiet here until I am mentioned."
  - "请帮忙看一下。在再次被 @ 之前，我不会在这里发言。"

# Tool calls, as steps of a reply
step.other: ["Running {name}", "正在运行 {name}"]
step.propose: ["Asking for approval of {name}", "正在为 {name} 申请批准"]
step.submit: ["Proposing a Task", "正在提议提交任务"]
step.cancel: ["Proposing to cancel a Task", "正在提议取消任务"]
step.list_entries: ["Listing files", "正在列出文件"]
step.preview_file: ["Reading a file", "正在读取文件"]
step.list_task_ids: ["Listing Tasks", "正在列出任务"]
step.list_task_statuses: ["Checking the Tasks", "正在查看各任务"]
step.status: ["Checking a Task", "正在查看任务状态"]
step.read_task_log: ["Reading a Task's log", "正在读取任务日志"]
step.get_task_graph: ["Tracing a Task's dependencies", "正在查看任务依赖"]
step.get_task_context: ["Reading about a Task", "正在了解任务详情"]
step.list_installed_task_definitions: ["Listing what can be run", "正在列出可运行的任务"]
step.get_task_definition: ["Reading a Task's inputs", "正在查看任务参数"]
step.list_machines: ["Listing machines", "正在列出机器"]
step.machine_status: ["Checking a machine", "正在查看机器状态"]
step.agent_chat: ["Asking a second agent", "正在询问另一个智能体"]
step.watch_task: ["Starting to watch a Task", "正在开始关注任务"]
step.post_backtest_report: ["Drawing the backtest report", "正在绘制回测报告"]
step.ask_human: ["Asking a person", "正在请人协助"]

# Attachments
file.title: ["I could not read all that you attached.", "有些附件没能完整读取。"]
file.cut: ["it is long, so I read only its start and its end.", "内容较长，只读取了开头和结尾。"]
file.too_large: ["skipped, because it is over {megabytes} MB.", "已跳过，超过 {megabytes} MB。"]
file.too_many:
  - "skipped, because I read at most {files} files at a time."
  - "已跳过，每次最多读取 {files} 个文件。"
file.not_text:
  - "skipped, because it is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image."
  - "已跳过，既不是 UTF-8 文本，也不是 PNG、JPEG、GIF 或 WebP 图片。"
file.bad_image: ["skipped, because the image is damaged or too large to open.", "已跳过，图片已损坏或尺寸过大。"]
file.external: ["skipped, because it is not stored in Slack.", "已跳过，文件不在 Slack 上。"]
file.unavailable:
  - "skipped, because Slack would not hand it over. The app may lack files:read."
  - "已跳过，Slack 没有提供该文件，应用可能缺少 files:read 权限。"

# The trace
trace.none: ["There is no finished turn in this thread to trace.", "本话题还没有可追踪的轮次。"]
trace.title: ["The steps of turn {turn}:", "第 {turn} 轮的步骤："]
trace.route_pinned: ["route: {route} (pinned to this channel)", "路由：{route}（频道固定）"]
trace.route_labelled: ["route: {route} (labelled by the classifier)", "路由：{route}（分类器判定）"]
trace.route_default:
  - "route: {route} (the default, for want of a clear label)"
  - "路由：{route}（没有明确分类，使用默认）"
trace.route_failed:
  - "route: {route} (the default, because the classifier failed)"
  - "路由：{route}（分类器出错，使用默认）"
trace.route_kept: ["route: {route} (kept from the first message)", "路由：{route}（沿用首条消息）"]
trace.passage: ["passage: {source} · {heading}", "段落：{source} · {heading}"]
trace.no_passage: ["passage: none matched", "段落：没有匹配"]
trace.tool: ["tool: {name}, {ms:.0f} ms", "工具：{name}，{ms:.0f} 毫秒"]
trace.tool_failed: ["tool: {name}, {ms:.0f} ms, failed or refused", "工具：{name}，{ms:.0f} 毫秒，失败或被拒绝"]
trace.safe_tool: ["tool: {name}, listed as safe", "工具：{name}，已列为安全"]
trace.proposal: ["proposal: request {number}, {job}", "提议：请求 {number}，{job}"]
trace.tokens:
  - "tokens: {input} in, {output} out, ${cost:.4f}"
  - "token：输入 {input}，输出 {output}，${cost:.4f}"
trace.session: ["session_id: {session}", "session_id：{session}"]

# Why there is no card
plan.denied: ["A rule forbids this: {reason}", "规则禁止此操作：{reason}"]
plan.no_quorum: ["Too few people could approve this under the policy.", "按审批策略，能批准此请求的人数不足。"]
plan.needs_channel:
  - "This needs someone else's approval, and nobody else can see a direct message. Ask in a channel."
  - "此请求需要他人批准，但别人看不到私信。请在频道里提出。"
plan.too_many: ["One turn may propose at most {limit} Jobs.", "每一轮最多提议 {limit} 个作业。"]
plan.too_large:
  - "The arguments are over {limit} characters, which is more than can be shown for approval."
  - "参数超过 {limit} 个字符，无法完整展示以供审批。"
plan.unreadable:
  - "The arguments hold a number or a character that cannot be sent."
  - "参数里有无法发送的数字或字符。"
plan.secret:
  - "The arguments hold a secret, which may not be shown in Slack."
  - "参数里含有密钥，不能在 Slack 中展示。"
plan.private: ["That path is the bot's own, and no tool may reach it.", "该路径属于机器人自身，任何工具都不能访问。"]
plan.no_job: ["That machine has no Job named {job}.", "该机器上没有名为 {job} 的作业。"]
plan.bad_name:
  - "task_name must be 1 to 32 ASCII letters, digits or hyphens."
  - "task_name 必须由 1 到 32 个英文字母、数字或连字符组成。"
plan.name_active:
  - "{task_id} is still running, so that name cannot be used."
  - "{task_id} 仍在运行，不能使用这个名字。"
plan.not_running: ["No such run is queued or running.", "没有这个正在排队或运行的任务。"]
plan.child: ["That Task is part of a composite Task. Cancel its parent.", "该任务属于一个组合任务，请取消它的父任务。"]
plan.unmanaged:
  - "AxonX cannot cancel that run, because this service did not start it."
  - "该任务不是当前服务启动的，AxonX 无法取消它。"
plan.state_it:
  - "A rule depends on {names}, and the Task does not say what it uses when that is left out. State it."
  - "有规则取决于 {names}，而任务没有说明省略时的取值。请明确给出。"
plan.mixed:
  - "The items of a list fall under rules with different approvers. Ask for them separately."
  - "列表中的各项适用不同审批人的规则，请分开申请。"

# What the requester is told when a request ends without a Task
request.rejected: ["request {number} was rejected.", "请求 {number} 已被拒绝。"]
request.skipped: ["request {number} did not run. Its card says why.", "请求 {number} 未执行，原因见卡片。"]
request.failed: ["request {number} did not go through. Its card says why.", "请求 {number} 未能执行，原因见卡片。"]
request.unknown:
  - "I cannot tell whether request {number} ran. Check AxonX before you ask again."
  - "无法确定请求 {number} 是否已执行。再次申请前请先查看 AxonX。"

# Why an approved request did not run
recheck.name_taken:
  - "Another run has taken this name since the card was drawn, and this would have erased it."
  - "卡片生成后，这个名字已被另一次运行占用，执行会将其覆盖。"
recheck.replaced:
  - "That run has been replaced by another under the same name."
  - "那次运行已被同名的另一次运行取代。"
recheck.ended: ["That run had already ended.", "那次运行已经结束。"]
recheck.no_quorum: ["The approvals given no longer meet the policy.", "已有的批准不再满足审批策略。"]
recheck.changed:
  - "The defaults in AxonX have changed since the card was drawn, so it would not have run as shown."
  - "卡片生成后，AxonX 中的默认值发生了变化，实际执行会与卡片所示不符。"
run.waiting:
  - "Not sent yet: {error}. I will keep trying until the approval lapses."
  - "尚未发送：{error}。我会一直重试，直到审批过期。"
run.no_group:
  - "Not sent yet: Slack would not confirm the approvers. I will keep trying until the approval lapses."
  - "尚未发送：无法从 Slack 确认审批人。我会一直重试，直到审批过期。"
run.turn_ended: ["The turn that asked for this has ended.", "提出此请求的那一轮已经结束。"]

# Refused clicks
click.not_approver: ["You are not one of the people who can decide this request.", "你不是此请求的审批人。"]
click.not_editor:
  - "Only the requester and the approvers can edit this request."
  - "只有申请人和审批人可以编辑此请求。"
click.not_rejecter:
  - "Only the person who rejected this request can add a reason, once."
  - "只有拒绝此请求的人可以补充一次理由。"
click.own_request:
  - "You asked for this or edited it, so someone else has to approve it."
  - "你是此请求的申请人或编辑者，需要由其他人批准。"
click.voted: ["Your approval is already counted.", "你的批准已经记录过了。"]
click.closed: ["This request has already been decided.", "此请求已经有结果了。"]
click.expired: ["This request has expired.", "此请求已过期。"]
click.edited:
  - "This request has changed since you saw it. Please read the card again."
  - "此请求在你查看之后有了变化，请重新阅读卡片。"
click.no_group:
  - "Slack would not tell me who is in the approvers' group, so nothing was recorded. Please try again."
  - "无法从 Slack 查到审批组成员，本次操作未被记录。请再试一次。"
click.unknown: ["I have no record of this card, so nothing was done.", "我没有这张卡片的记录，未执行任何操作。"]
click.already_pending:
  - "The same thing already waits for approval as request {number}."
  - "相同的请求 {number} 已在等待批准。"
click.run_gone:
  - "That run has been deleted or replaced, and its inputs with it."
  - "那次运行已被删除或取代，它的输入也随之消失。"
click.private_inputs:
  - "That run's inputs hold a secret or a path on its machine, which I will not post. Submit it anew with the inputs that you want."
  - "那次运行的输入含有密钥或机器上的路径，不能发到这里。请用你需要的输入重新提交。"
click.too_slow: ["That took too long for Slack. Please try again.", "响应超过了 Slack 的时限，请再试一次。"]
click.axonx: ["That did not work: {error}", "操作未成功：{error}"]
click.failed:
  - "Something went wrong on my side. Please check the thread, then try again."
  - "我这边出了问题。请先查看话题，再重试。"
click.blank_reason: ["Please write a reason.", "请填写理由。"]

# Cards
card.pending: ["✋ *Approval needed*", "✋ *等待批准*"]
card.approved: ["⏳ *Approved* by {voters}, not sent yet", "⏳ 已由 {voters} 批准，尚未发送"]
card.sending: ["⏳ *Approved* by {voters}, being sent", "⏳ 已由 {voters} 批准，正在发送"]
card.unconfirmed:
  - "⏳ *Approved* by {voters} and sent. AxonX has not confirmed it, so I am looking for it. It will not be sent again"
  - "⏳ 已由 {voters} 批准并发送。AxonX 尚未确认，正在查找，不会重复发送"
card.done: ["✅ *Approved* by {voters}", "✅ 已由 {voters} 批准"]
card.failed: ["❌ *Approved* by {voters}, but it did not go through", "❌ 已由 {voters} 批准，但未能执行"]
card.unknown:
  - "❓ *Outcome unknown.* Approved by {voters} and sent once, but I cannot tell whether it ran. Check AxonX before you ask again"
  - "❓ 结果未知。已由 {voters} 批准并发送过一次，但无法确定是否执行。再次申请前请先查看 AxonX"
card.skipped: ["🚫 *Not run*", "🚫 *未执行*"]
card.rejected: ["🚫 *Rejected* by {user}", "🚫 已被 {user} 拒绝"]
card.withdrawn: ["🚫 *Withdrawn* by {user}", "🚫 已由 {user} 撤回"]
card.expired: ["⌛ *Expired*, and did not run", "⌛ 已过期，未执行"]
card.number: ["request {number}", "请求 {number}"]
card.what: ["{job} on {machine}, asked for by {user}.", "{job}，机器 {machine}，申请人 {user}。"]
card.edited: ["Revision {revision}, edited by {editors}.", "第 {revision} 版，由 {editors} 编辑。"]
card.defaults: ["Left at their defaults: {defaults}", "使用默认值：{defaults}"]
card.cut:
  - "⚠️ Not all of the arguments fit here. Press *Show all* before you decide."
  - "⚠️ 参数没有显示完整，决定前请点“查看全部”。"
card.erases:
  - "⚠️ {task_id} already exists. Approving *erases its results and its log*."
  - "⚠️ {task_id} 已存在。批准后，它的结果和日志会被删除。"
card.owner: ["That run was started by {user}.", "那次运行由 {user} 发起。"]
card.votes: ["{have} of {need} approvals", "已批准 {have}/{need}"]
card.approvers: ["Can approve: {approvers}", "审批人：{approvers}"]
card.approvers_not_self: ["Can approve: {approvers}, but no requester", "审批人：{approvers}（申请人除外）"]
card.lapses: ["Lapses {time}", "{time} 过期"]
card.while_turn: ["Lapses when this turn ends", "本轮结束时过期"]
card.reason: ["Reason: {reason}", "理由：{reason}"]
card.new_approvers: ["the edited request above needs your approval.", "上面的请求已被编辑，需要你批准。"]
card.watching: ["👀 *Watching* for {user}", "👀 正在为 {user} 关注"]
card.step: ["Step: {step}", "步骤：{step}"]
button.approve: ["Approve", "批准"]
button.reject: ["Reject", "拒绝"]
button.edit: ["Edit", "编辑"]
button.reason: ["Add a reason", "补充理由"]
button.details: ["Show all", "查看全部"]
button.log: ["Log", "日志"]
button.cancel: ["Cancel", "取消"]
button.again: ["Run again", "再次运行"]

# Forms
form.edit: ["Edit the request", "编辑请求"]
form.edit_button: ["Save", "保存"]
form.edit_note:
  - "Saving clears the approvals so far, and makes you a requester too."
  - "保存后，已有的批准会被清空，你也会成为申请人。"
form.reason: ["Add a reason", "补充理由"]
form.reason_button: ["Send", "发送"]
form.reason_label: ["Why not? This goes on the card, and to the agent.", "为什么拒绝？这段话会写在卡片上，并告知智能体。"]
form.choose_task: ["Submit a Task", "提交任务"]
form.choose_task_button: ["Next", "下一步"]
form.task_label: ["Task", "任务"]
form.machine_label: ["Machine", "机器"]
form.submit: ["Submit a Task", "提交任务"]
form.submit_button: ["Ask for approval", "申请批准"]
form.details: ["Request {number}, rev. {revision}", "请求 {number} 第 {revision} 版"]
form.default: ["default {value}", "默认 {value}"]
form.too_long: ["{name} is too long for a form, and stays as it is.", "{name} 太长，无法在表单里编辑，将保持不变。"]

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

# Backtests
report.title: ["Backtest `{task_id}`", "回测 `{task_id}`"]
report.incomplete:
  - "⚠️ The market data was incomplete, so treat these figures with care."
  - "⚠️ 行情数据不完整，请谨慎看待这些数字。"
report.measure: ["Measure", "指标"]
report.value: ["Value", "数值"]
report.window: ["Window", "区间"]
report.days: ["{start} to {end}, {days} days", "{start} 至 {end}，{days} 天"]
report.top_n: ["Top N", "Top N"]
report.net_return: ["Net return", "净收益"]
report.annual_return: ["Net return, annualised", "年化净收益"]
report.volatility: ["Net volatility, annualised", "年化净波动率"]
report.max_drawdown: ["Net maximum drawdown", "净值最大回撤"]
report.net_sharpe: ["Net Sharpe (computed by the bot)", "净夏普比率（由机器人计算）"]
report.gross_sharpe: ["Gross Sharpe (before costs)", "毛夏普比率（未扣费用）"]
report.turnover: ["Daily turnover, two-way", "日均双边换手率"]
report.failed: ["I could not make the report. Ask me to try again.", "未能生成回测报告。可以让我再试一次。"]
chart.title: ["{task_id}, Top {top_n}", "{task_id}，Top {top_n}"]
chart.equity: ["Net value", "净值"]
chart.benchmark: ["Benchmark ({name})", "基准（{name}）"]
chart.drawdown: ["Drawdown", "回撤"]

# The slash command and Home
command.help:
  - "`/axonx tasks [state]` lists Tasks on all machines\n`/axonx status ID` shows one\n`/axonx logs ID` shows the end of its log\n`/axonx cancel ID` asks for approval to cancel it\n`/axonx submit TASK key=value …` asks for approval to run one; `submit` alone opens a form\n`/axonx machines` lists the machines\n`/axonx approvals` lists the requests that you made or can approve\nAdd `target=ADDRESS` to choose a machine."
  - "`/axonx tasks [状态]` 列出所有机器上的任务\n`/axonx status ID` 查看一个任务\n`/axonx logs ID` 查看日志末尾\n`/axonx cancel ID` 申请取消任务\n`/axonx submit 任务 key=value …` 申请运行任务；只输入 `submit` 会打开表单\n`/axonx machines` 列出机器\n`/axonx approvals` 列出你提出的或可以批准的请求\n加上 `target=地址` 可以指定机器。"
command.not_understood: ["I did not understand that command.", "无法理解这条命令。"]
command.open_quote: ["A quotation mark is never closed.", "有一个引号没有闭合。"]
command.given_twice: ["A key is given twice.", "有一个参数出现了两次。"]
command.bad_state: ["The state must be one of: {states}.", "状态必须是以下之一：{states}。"]
command.no_task:
  - "No Task has that ID. It looks like type#task#name, and /axonx tasks lists them."
  - "没有这个 ID 的任务。ID 形如 类型#任务#名称，可用 /axonx tasks 查看。"
command.ambiguous:
  - "That ID is on several machines. Add target= with one of: {machines}."
  - "多台机器上都有这个 ID。请加上 target=，可选：{machines}。"
command.asked: ["{user} asks to {job} {task}", "{user} 申请 {job} {task}"]
command.cannot_post:
  - "I cannot post the card here ({error}). Invite me to the channel, then try again."
  - "无法在这里发出卡片（{error}）。请先邀请我加入频道再重试。"
list.no_tasks: ["No Tasks found.", "没有找到任务。"]
list.more: ["and {count} more", "另有 {count} 项"]
list.machine:
  - "{machine}: {cores} cores, CPU {cpu:.0f}%, memory {memory:.0f}%, {gpus} GPU(s)"
  - "{machine}：{cores} 核，CPU {cpu:.0f}%，内存 {memory:.0f}%，{gpus} 块 GPU"
list.silent: ["⚠️ {machine} did not answer.", "⚠️ {machine} 没有响应。"]
home.approvals: ["Waiting for your approval", "等待你批准"]
home.pending: ["Requests that you made or can approve", "你提出的或可以批准的请求"]
home.tasks: ["Your running Tasks", "你运行中的任务"]
home.threads: ["Your recent threads", "你最近的话题"]
home.open: ["open", "打开"]
home.none: ["Nothing.", "暂无。"]

# When AxonX gives no answer
axonx.unreachable: ["AxonX is not reachable", "AxonX 无法连接"]
axonx.silent: ["AxonX did not answer", "AxonX 没有响应"]
axonx.failed: ["AxonX failed (HTTP {status})", "AxonX 出错（HTTP {status}）"]
axonx.machine_silent: ["The machine did not answer", "该机器没有响应"]
axonx.token:
  - "The bot's token for AxonX is missing or wrong; check AXONX_SERVICE_TOKEN"
  - "机器人访问 AxonX 的令牌缺失或有误，请检查 AXONX_SERVICE_TOKEN"
axonx.no_machine: ["Unknown machine. The machines are: {machines}", "未知的机器。可用的机器：{machines}"]
