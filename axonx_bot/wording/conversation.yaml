# Access and limits
access.user:
  - "Sorry, you are not allowed to use this bot. Ask whoever runs it to add you to access.users."
  - "抱歉，你没有使用此机器人的权限。请联系管理员把你加入 access.users。"
access.channel: ["Sorry, I am not set up to work in this conversation.", "抱歉，我没有被允许在这个会话里工作。"]
access.unknown:
  - "Slack would not tell me whether you may use this bot, so I did nothing. Please try again."
  - "无法从 Slack 确认你的权限，所以没有处理。请再试一次。"
access.app:
  - "I did not answer, because that message was posted through an app. Type it yourself, or ask whoever runs this bot to add {id} to access.apps."
  - "这条消息是通过应用发出的，所以我没有回答。请直接发送，或请管理员把 {id} 加入 access.apps。"

refusal.app_needs_approver:
  - "An app asked for this, and an app cannot approve. It needs a rule that names approvers."
  - "这是应用发起的请求，而应用不能批准。需要有规则为它指定审批人。"

limit.apps_in_a_row:
  - "I have answered apps {limit:time|times} in a row here, and will answer them again once a person has written."
  - "我已在这里连续回答应用 {limit} 次，等有人发言后才会继续回答应用。"
limit.app_hour:
  - "I am not answering this app for now: the limit is {limit:mention|mentions} an hour from one app."
  - "暂时不再回答这个应用：每个应用每小时最多 @ 我 {limit} 次。"
limit.rate:
  - "I did not take that message: the limit is {limit} a minute from one person. Please send it again shortly."
  - "这条消息没有被接收：每人每分钟最多 {limit} 条。请稍后重发。"
limit.waiting:
  - "I did not take that message: {limit} are already waiting in this thread. Please send it again once they are answered."
  - "这条消息没有被接收：本话题已有 {limit} 条在排队。请等它们得到回复后重发。"

# Control words, of which both languages always work
word.stop: ["stop", "停止, 停, 停下"]
word.mute: ["mute", "静音"]
word.forget: ["forget", "忘记, 忘掉"]
word.forget_all: ["forget all", "全部忘记, 全部忘掉"]
word.trace: ["trace", "追踪, 轨迹"]
word.help: ["help", "帮助"]

control.nothing_to_stop:
  - "I am not working on anything here. To stop a Task, use the Cancel button on its card."
  - "我现在没有在处理任何消息。要停止任务，请点任务卡片上的“取消”。"
control.mute: ["Muted. Mention me when you want me back in this thread.", "已静音。需要我时请再 @ 我。"]
control.forget:
  - "I have deleted this thread's session and the text that I stored. The audit trail and running Tasks stay."
  - "已删除本话题的会话和我保存的文字。审计记录和运行中的任务保持不变。"
control.stopping: ["I am stopping my answer in the thread above.", "正在停止上面话题里的回复。"]
control.mute_where:
  - "I muted nothing, since every line here is for me. To keep me quiet in a thread, say `mute` inside it."
  - "没有静音：这里的每条消息都是发给我的。要让我在某个话题里保持安静，请在那个话题里说 `静音`。"
control.forget_all:
  - "I have deleted the sessions and the stored text of all our direct messages. The audit trail and running Tasks stay."
  - "已删除我们所有私信的会话和我保存的文字。审计记录和运行中的任务保持不变。"
control.forget_all_ask:
  - "Said here, `forget` deletes the sessions and the stored text of all our direct threads ({count} so far), and cannot be undone. I have deleted nothing yet. To go ahead, say `forget all` within an hour. To delete only one thread, say `forget` inside it."
  - "在这里说 `忘记` 会删除我们所有私信话题（目前 {count} 个）的会话和已保存的文字，且无法撤销。我还没有删除任何内容。确认请在一小时内说 `全部忘记`。只想删除一个话题，请在那个话题里说 `忘记`。"
control.forget_all_but:
  - "I have deleted the sessions and the stored text of our direct threads, except those in which you wrote after I asked ({count}). Those may quote the others; to delete them too, say `forget` outside any thread. The audit trail and running Tasks stay."
  - "已删除我们私信话题的会话和我保存的文字，但保留了我询问之后你又发过言的话题（{count} 个）。它们可能引用过其他话题；要一并删除，请在话题之外说 `忘记`。审计记录和运行中的任务保持不变。"
control.forget_all_where:
  - "I deleted nothing. To delete all our direct threads, say `forget` outside any thread, and I will ask you to confirm."
  - "没有删除任何内容。要删除我们所有的私信话题，请在话题之外说 `忘记`，我会请你确认。"
control.forget_nothing: ["I have no stored text of our direct messages to delete.", "我没有保存我们私信的文字，无需删除。"]
control.help_main_box:
  - "Just type here. Each line starts a thread. For a backtest and its verdict, attach a price file and describe the idea. I read the workspace freely, and nothing is submitted or cancelled until a person presses Approve.\n• `stop` interrupts all my answers here. It never cancels a Task.\n• `forget` deletes the sessions, files and stored text of all our direct threads, but not the audit trail. I ask you to confirm first. Inside a thread, it deletes only that one.\n• `mute`, inside a thread, keeps me quiet there until I am mentioned again.\n• `trace` shows the steps of my last turn.\n• `/axonx help` lists the commands that need no model."
  - "直接在这里输入即可，每条消息开启一个话题。想检验一个想法，附上价格文件并描述它即可。我可以随时查看工作区，但提交和取消都要有人点“批准”才会执行。\n• `停止`：打断我在这里的所有回复，不会取消任务。\n• `忘记`：删除我们所有私信话题的会话、已保存的文字和文件，审计记录除外；我会先请你确认。在话题里说，则只删除那个话题。\n• `静音`：在话题里说，在再次被 @ 之前我不在那里发言。\n• `追踪`：显示我上一轮的步骤。\n• `/axonx help`：列出不经过模型的命令。"
control.forget_copies:
  - "Later threads here may have been told of this one. To delete those too, say `forget` outside any thread."
  - "之后的话题可能引用过本话题的内容。要一并删除，请在话题之外说 `忘记`。"
control.forget_where:
  - "I deleted nothing. Each thread is its own session, so say `forget` inside the thread that I should forget."
  - "没有删除任何内容。每个话题是一个独立的会话，请在要忘记的话题里说 `忘记`。"
control.forget_busy:
  - "I am still answering here. Say `stop` or wait, then say `forget` again."
  - "我还在回复。请先说 `停止` 或稍等，再说 `忘记`。"
control.help:
  - "Mention me or send me a direct message, then just reply in the thread. For a backtest and its verdict, attach a price file and describe the idea. I read the workspace freely, and nothing is submitted or cancelled until a person presses Approve.\n• `stop` interrupts my answer. It never cancels a Task.\n• `mute` keeps me quiet here until I am mentioned again.\n• `forget` deletes this thread's session, files and stored text, but not the audit trail.\n• `trace` shows the steps of my last turn.\n• `/axonx help` lists the commands that need no model."
  - "@ 我或私信我，之后直接在话题里回复即可。想检验一个想法，附上价格文件并描述它即可。我可以随时查看工作区，但提交和取消都要有人点“批准”才会执行。\n• `停止`：打断我的回复，不会取消任务。\n• `静音`：在再次被 @ 之前，我不在这里发言。\n• `忘记`：删除本话题的会话、已保存的文字和文件，审计记录除外。\n• `追踪`：显示我上一轮的步骤。\n• `/axonx help`：列出不经过模型的命令。"
control.forget_later:
  - "Another program, such as a backup, is reading the database, so traces stay in its files until that ends; I will then wipe them."
  - "另一个程序（如备份）正在读取数据库，残留内容会留在数据库文件中，待其结束后我会清除。"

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
# A turn that reached a limit
turn.request_cap:
  - "I stopped because this turn took too many steps (turns.max_requests). Tell me to go on, or ask for a smaller part."
  - "本轮步骤过多（turns.max_requests），已停止。可以让我继续，或把问题拆小。"
turn.context_full:
  - "I stopped because I had read all that I can hold at once (context.max_tokens). Tell me to go on, or ask for a smaller part."
  - "本轮读取的内容已达上限（context.max_tokens），已停止。可以让我继续，或把问题拆小。"
turn.too_long:
  - "The message, with its files, is too long for the model."
  - "这条消息连同附件对模型来说太长了。"
# What the model's API would not take
turn.refused:
  - "The model returned an error for that message, or for something that I read for it, so I took it out of our conversation. The thread can go on."
  - "模型拒绝了这条消息或我为它读取的内容，我已把它从对话中移除。本话题可以继续。"
turn.without_images:
  - "The model would not take the image, so I left it out. Paste what it shows as text if you need me to read it."
  - "模型不接受图片，我已将其略去。如需我阅读，请把图中内容以文字发来。"
turn.message_alone:
  - "The model would not take something that came with your message, so I left out all files, quotations and earlier messages that were new to it."
  - "模型不接受随消息附带的某些内容，我已略去它尚未读过的文件、引用和先前消息。"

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
step.ask_human: ["Asking a person", "正在请人协助"]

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
trace.request: ["proposal: request {number}, {job}", "提议：请求 {number}，{job}"]
trace.tokens:
  - "tokens: {input} in, {output} out, ${cost:.4f}"
  - "token：输入 {input}，输出 {output}，${cost:.4f}"
trace.session: ["session_id: {session}", "session_id：{session}"]
