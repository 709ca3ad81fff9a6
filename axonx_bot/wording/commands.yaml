# The slash command and Home
command.help:
  - "`/axonx tasks [state]` lists Tasks on all machines\n`/axonx status ID` shows one\n`/axonx logs ID` shows the end of its log\n`/axonx report ID` posts its report\n`/axonx compare ID ID …` ranks backtests\n`/axonx cancel ID` asks for approval to cancel it\n`/axonx submit TASK key=value …` asks for approval to run one; `submit` alone opens a form\n`/axonx run NAME step.input=value …` asks for approval to run a saved plan\n`/axonx schedules` lists what runs by itself\n`/axonx machines` lists the machines\n`/axonx approvals` lists the requests that you made or can approve\nAdd `target=ADDRESS` to choose a machine."
  - "`/axonx tasks [状态]` 列出所有机器上的任务\n`/axonx status ID` 查看一个任务\n`/axonx logs ID` 查看日志末尾\n`/axonx report ID` 发出它的报告\n`/axonx compare ID ID …` 对比回测并排名\n`/axonx cancel ID` 申请取消任务\n`/axonx submit 任务 key=value …` 申请运行任务；只输入 `submit` 会打开表单\n`/axonx run 名称 步骤.输入=值 …` 申请运行已保存的计划\n`/axonx schedules` 列出定时运行的内容\n`/axonx machines` 列出机器\n`/axonx approvals` 列出你提出的或可以批准的请求\n加上 `target=地址` 可以指定机器。"
command.not_understood: ["I did not understand that command.", "无法理解这条命令。"]
command.stray_word:
  - "I did not understand that command. Write key=value with no spaces, or put the value in quotes."
  - "无法理解这条命令。key=value 中不能有空格，或者给值加上引号。"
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
command.used: ["{user} used {job} on {task}", "{user} 对 {task} 使用了 {job}"]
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
