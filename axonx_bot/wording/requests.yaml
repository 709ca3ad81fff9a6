# Copies of a card, and reminders
notify.open: ["Open the thread", "打开话题"]
notify.from_direct: ["Asked for in a direct message.", "此请求在私信中提出。"]
notify.reminder: ["⏰ Request {number} still waits for your decision, and lapses soon.", "⏰ 请求 {number} 仍在等你决定，即将过期。"]
notify.too_many:
  - "Request {number} has more than {limit} approvers, so they got no copy of this card."
  - "请求 {number} 的审批人超过 {limit} 人，因此没有给他们发送卡片副本。"


# Sources
refusal.no_source: ["There is no Task {task_id} on {machine}.", "{machine} 上没有任务 {task_id}。"]
refusal.needs_prices:
  - "A formula needs prices. Give it one import_prices as its source: an earlier run, or a step of the same plan."
  - "公式需要行情。请指定一个 import_prices 作为上游：可以是之前的运行，也可以是同一计划里的步骤。"
refusal.file_or_tushare: ["Give either a file or tushare: true, and not both.", "file 和 tushare: true 必须且只能给出一个。"]
refusal.no_such_day: ["The calendar has no day {value}.", "日历上没有 {value} 这一天。"]
refusal.dates_reversed: ["It must be before as_of_date.", "必须早于 as_of_date。"]
refusal.own_source: ["A Task cannot be its own source.", "任务不能以自己为上游。"]
# Why there is no card
refusal.denied: ["A rule forbids this: {reason}", "规则禁止此操作：{reason}"]
refusal.no_quorum: ["Too few people could approve this under the policy.", "按审批策略，能批准此请求的人数不足。"]
refusal.needs_channel:
  - "This needs someone else's approval, and I cannot send them a copy from a direct message. Ask in a channel."
  - "此请求需要他人批准，但我无法从私信给他们发送副本。请在频道里提出。"
refusal.too_many: ["One turn may propose at most {limit:Job|Jobs}.", "每一轮最多提议 {limit} 个作业。"]
refusal.too_large:
  - "The arguments are over {limit} characters, which is more than can be shown for approval."
  - "参数超过 {limit} 个字符，无法完整展示以供审批。"
refusal.unreadable:
  - "The arguments hold a number or a character that cannot be sent."
  - "参数里有无法发送的数字或字符。"
refusal.secret:
  - "The arguments hold a secret, which may not be shown in Slack."
  - "参数里含有密钥，不能在 Slack 中展示。"
refusal.private: ["That path is the bot's own, and no tool may reach it.", "该路径属于机器人自身，任何工具都不能访问。"]
refusal.no_job: ["That machine has no Job named {job}.", "该机器上没有名为 {job} 的作业。"]
refusal.bad_name:
  - "A name must be 1 to 32 ASCII letters, digits or hyphens."
  - "名称必须由 1 到 32 个英文字母、数字或连字符组成。"
refusal.name_active:
  - "{task_id} is still running, so that name cannot be used."
  - "{task_id} 仍在运行，不能使用这个名字。"
refusal.not_running: ["No such run is queued or running.", "没有这个正在排队或运行的任务。"]
refusal.child: ["That Task is part of a composite Task. Cancel its parent.", "该任务属于一个组合任务，请取消它的父任务。"]
refusal.unmanaged:
  - "AxonX cannot cancel that run, because this service did not start it."
  - "该任务不是当前服务启动的，AxonX 无法取消它。"
refusal.state_it:
  - "A rule depends on {names}, and the Task does not say what it uses when that is left out. State it."
  - "有规则取决于 {names}，而任务没有说明省略时的取值。请明确给出。"
refusal.mixed:
  - "The items of a list fall under rules with different approvers. Ask for them separately."
  - "列表中的各项适用不同审批人的规则，请分开申请。"
refusal.unavailable: ["This needs a feature that this bot does not have.", "这需要本机器人没有的功能。"]

recheck.source_failed: ["It needs {task_id}, which did not succeed.", "它依赖的 {task_id} 没有成功。"]
recheck.source_replaced:
  - "Its source {task_id} has been deleted or replaced by another run."
  - "它的上游 {task_id} 已被删除，或被另一次运行取代。"
recheck.stopped: ["The plan was stopped.", "计划已被停止。"]
recheck.too_late: ["The plan's seven days were over.", "计划的七天期限已过。"]
# Why an approved request did not run
recheck.name_taken:
  - "Another run has taken this name since the card was drawn, and this would have erased it."
  - "卡片生成后，这个名字已被另一次运行占用，执行会将其覆盖。"
recheck.erases_more:
  - "This could have erased {task_id}, which has the same name, and the card did not show that run. Ask again."
  - "执行可能会删除同名的 {task_id}，而卡片上没有列出那次运行。请重新申请。"
recheck.replaced:
  - "That run has been replaced by another under the same name."
  - "那次运行已被同名的另一次运行取代。"
recheck.ended: ["That run had already ended.", "那次运行已经结束。"]
recheck.no_quorum: ["The approvals given no longer meet the policy.", "已有的批准不再满足审批策略。"]
recheck.changed:
  - "The defaults in AxonX have changed since the card was drawn, so it would not have run as shown."
  - "卡片生成后，AxonX 中的默认值发生了变化，实际执行会与卡片所示不符。"

run.source_running: ["Not sent yet: its source {task_id} is still running.", "尚未发送：上游 {task_id} 仍在运行。"]
run.waiting:
  - "Not sent yet: {error}. I will keep trying until the approval lapses."
  - "尚未发送：{error}。我会一直重试，直到审批过期。"
run.no_room_in_time:
  - "The approval lapsed while it waited for room on its machine."
  - "等待机器空位期间，审批已过期。"
run.cannot_look: ["I cannot look for it yet: {error}.", "暂时无法查找：{error}。"]
recheck.given_up: ["Somebody gave up waiting for its machine.", "有人已放弃等待它所在的机器。"]
run.no_group:
  - "Not sent yet: Slack would not confirm the approvers. I will keep trying until the approval lapses."
  - "尚未发送：无法从 Slack 确认审批人。我会一直重试，直到审批过期。"
run.job_failed: ["❌ It ran, and ended in a failure.", "❌ 已执行，但以失败告终。"]
run.turn_ended: ["The turn that asked for this has ended.", "提出此请求的那一轮已经结束。"]

click.not_stopper: ["Only the requester and the approvers can do that.", "只有申请人和审批人可以这样做。"]
click.nothing_waits: ["No step of this plan is still waiting.", "此计划已没有等待中的步骤。"]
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
click.clock_in_doubt:
  - "I am unsure of the time, so I cannot tell whether this has lapsed. Your approval was not counted. Please try again in a minute."
  - "我暂时无法确定时间，因此不能判断此请求是否已过期。你的批准未被计入，请一分钟后再试。"
click.expired: ["This request has expired.", "此请求已过期。"]
click.edited:
  - "This request has changed since you saw it. Please read the card again."
  - "此请求在你查看之后有了变化，请重新阅读卡片。"
click.being_edited:
  - "An edit of this request was being checked, so your approval was not counted. Please read the card again."
  - "此请求有一次编辑正在检查，你的批准未被记录。请重新阅读卡片。"
click.not_saved: ["Your form was not saved. What you typed is kept for a day.", "表单未能保存。你填写的内容会保留一天。"]
click.form_gone: ["I no longer have that form.", "那份表单已不再保留。"]
click.no_group:
  - "Slack would not tell me who is in the approvers' group, so nothing was recorded. Please try again."
  - "无法从 Slack 查到审批组成员，本次操作未被记录。请再试一次。"
click.unknown: ["I have no record of this card, so nothing was done.", "我没有这张卡片的记录，未执行任何操作。"]
click.not_redrawn:
  - "I dealt with your click, but Slack would not let me update that message. Ask for it again to see how things stand."
  - "你的点击已处理，但 Slack 不允许我更新那条消息。请重新获取以查看最新状态。"
click.already_pending:
  - "The same thing already waits for approval as request {number}."
  - "相同的请求 {number} 已在等待批准。"
click.held:
  - "I cannot write to my database just now. I have kept this, and will deal with it as soon as I can. Please tell whoever runs me."
  - "我暂时无法写入数据库。你的操作已保留，恢复后会立即处理。请告知管理员。"
click.held_in_memory:
  - "I cannot write to my database just now. I will deal with this as soon as I can, but a restart would lose it. Please tell whoever runs me."
  - "我暂时无法写入数据库。恢复后会立即处理你的操作，但若我被重启，它就会丢失。请告知管理员。"
click.not_stored:
  - "I cannot write to my database just now, so nothing was done. Please tell whoever runs me, and try again later."
  - "我暂时无法写入数据库，因此未执行任何操作。请告知管理员，稍后再试。"
click.too_slow: ["That took too long for Slack. Please try again.", "响应超过了 Slack 的时限，请再试一次。"]
click.axonx: ["That did not work: {error}", "操作未成功：{error}"]
click.failed:
  - "Something went wrong on my side. Please check the thread, then try again."
  - "我这边出了问题。请先查看话题，再重试。"
click.blank_reason: ["Please write a reason.", "请填写理由。"]

# What the requester is told when a request ends without a Task
request.rejected: ["request {number} was rejected.", "请求 {number} 已被拒绝。"]
request.expired: ["request {number} expired, and did not run.", "请求 {number} 已过期，未执行。"]
request.skipped: ["request {number} did not run. Its card says why.", "请求 {number} 未执行，原因见卡片。"]
request.failed: ["request {number} did not go through. Its card says why.", "请求 {number} 未能执行，原因见卡片。"]
request.unknown:
  - "I cannot tell whether request {number} ran. Check AxonX before you ask again."
  - "无法确定请求 {number} 是否已执行。再次申请前请先查看 AxonX。"

grant.no_access: ["Its requester may no longer use the bot there.", "它的申请人已无权在那里使用机器人。"]
