command.not_understood: ["I did not understand that command.", "无法理解这条命令。"]
command.stray_word:
  - "I did not understand that command. Write key=value with no spaces, or put the value in quotes."
  - "无法理解这条命令。key=value 中不能有空格，或者给值加上引号。"
command.open_quote: ["A quotation mark is never closed.", "有一个引号没有闭合。"]
command.given_twice: ["A key is given twice.", "有一个参数出现了两次。"]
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
command.help_target: ["An ID is a Task ID or a short name such as `R41`. Add `target=ADDRESS` to choose a machine.", "ID 可以是任务 ID，也可以是 `R41` 这样的简称。加上 `target=地址` 可以指定机器。"]

list.more: ["and {count} more", "另有 {count} 项"]
list.silent: ["⚠️ {machine} did not answer.", "⚠️ {machine} 没有响应。"]

home.approvals: ["Waiting for your approval", "等待你批准"]
home.pending: ["Requests that you made or can approve", "你提出的或可以批准的请求"]
home.threads: ["Your recent threads", "你最近的话题"]
home.open: ["open", "打开"]
home.newest: ["Show the newest", "查看最新"]
home.more_waiting: ["Not shown here: {count}. The buttons at the top lead to them.", "另有 {count} 项未显示，可用顶部的按钮查看。"]
home.not_yours: ["☑️ This now waits for others, and not for you.", "☑️ 此请求现在等待其他人批准。"]
home.refused: ["⚠️ Request {number}: {reason}", "⚠️ 请求 {number}：{reason}"]
home.none: ["Nothing.", "暂无。"]

help.approvals:
  - "`/axonx approvals` lists the requests that you made or can approve"
  - "`/axonx approvals` 列出你提出的或可以批准的请求"
