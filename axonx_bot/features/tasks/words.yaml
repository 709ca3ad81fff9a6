card.watching: ["👀 *Watching* for {user}", "👀 正在为 {user} 关注"]

button.correct: ["Correct and ask again", "修改后重新申请"]
button.log: ["Log", "日志"]
button.cancel: ["Cancel", "取消"]
button.give_up: ["Give up", "放弃"]
button.give_up_watch: ["Give up", "放弃"]
button.again: ["Run again", "再次运行"]

form.choose_task: ["Submit a Task", "提交任务"]
form.choose_task_button: ["Next", "下一步"]
form.task_label: ["Task", "任务"]
form.machine_label: ["Machine", "机器"]
form.submit: ["Submit a Task", "提交任务"]
form.submit_button: ["Ask for approval", "申请批准"]
form.correct: ["Correct the request", "修改请求"]
form.correct_button: ["Ask for approval", "申请批准"]
form.default: ["default {value}", "默认 {value}"]

command.bad_state: ["The state must be one of: {states}.", "状态必须是以下之一：{states}。"]

command.bad_page: ["Write it as /axonx tasks, or with a page, as /axonx tasks page=2.", "请写成 /axonx tasks，或带上页码：/axonx tasks page=2。"]
list.next_page: ["and {count} more: {command}", "另有 {count} 项：{command}"]
list.no_page: ["The list ends on page {page}.", "列表只到第 {page} 页。"]
list.no_tasks: ["No Tasks found.", "没有找到任务。"]
list.from_index:
  - "{machine} has so many Tasks that a very short one, or a deletion, can take minutes to show here."
  - "{machine} 上的任务太多，很短的任务或删除操作可能要几分钟后才会显示在这里。"
list.machine:
  - "{machine}: {cores} cores, CPU {cpu:.0f}%, memory {memory:.0f}%, {gpus:GPU|GPUs}"
  - "{machine}：{cores} 核，CPU {cpu:.0f}%，内存 {memory:.0f}%，{gpus} 块 GPU"

home.tasks: ["Your running Tasks", "你运行中的任务"]

step.watch_task: ["Starting to watch a Task", "正在开始关注任务"]

refusal.being_sent: ["Request {number} is starting that Task, and its card will follow it.", "请求 {number} 正在启动该任务，它的卡片会跟踪它。"]

refusal.given_up:
  - "Somebody gave up on that run in this thread. Ask me to watch it in a new one."
  - "本话题中已有人放弃了那次运行。请在新话题中让我关注它。"

wait.machine:
  - "The machine `{machines}` has not answered for ten minutes or more, so I cannot see these Tasks. I keep asking, unless you press Give up on the card."
  - "机器 `{machines}` 已至少十分钟没有响应，我看不到下列任务。我会继续询问，除非你在卡片上点击“放弃”。"
wait.detached:
  - "AxonX was restarted and no longer manages these Tasks. If one has died, it still shows as running; press Give up on the card to stop waiting."
  - "AxonX 已重启，不再管理下列任务。即使任务已中止，仍会显示为运行中；可在卡片上点击“放弃”以停止等待。"
wait.machine_over: ["I can see those Tasks again.", "我又能看到那些任务了。"]
wait.gave_up:
  - "gave up waiting. Nothing was cancelled, so check the machine before you run the same again."
  - "已放弃等待。没有任务被取消，再次运行前请先检查该机器。"

click.nothing_lost: ["Nothing here is out of my sight now, so there is nothing to give up on.", "目前这里没有失联的任务，无需放弃。"]
click.not_watcher: ["Only the person who asked me to watch it can do that.", "只有让我关注它的人可以这样做。"]
click.run_gone:
  - "That run has been deleted or replaced, and its inputs with it."
  - "那次运行已被删除或取代，它的输入也随之消失。"
click.private_inputs:
  - "That run's inputs hold a secret or a path on its machine, which I will not post. Submit it anew with the inputs that you want."
  - "那次运行的输入含有密钥或机器上的路径，不能发到这里。请用你需要的输入重新提交。"

time.seconds: ["{seconds} s", "{seconds} 秒"]
time.minutes: ["{minutes} min", "{minutes} 分钟"]
time.hours: ["{hours} h {minutes} min", "{hours} 小时 {minutes} 分钟"]

log.empty: ["The log is empty.", "日志为空。"]

axonx.status_unread:
  - "I could not read this Task's outputs. Open it in AxonX."
  - "无法读取该任务的输出。请在 AxonX 中查看。"

help.tasks: ["`/axonx tasks [state]` lists Tasks on all machines", "`/axonx tasks [状态]` 列出所有机器上的任务"]
help.status: ["`/axonx status ID` shows one", "`/axonx status ID` 查看一个任务"]
help.logs: ["`/axonx logs ID` shows the end of its log", "`/axonx logs ID` 查看日志末尾"]
help.cancel: ["`/axonx cancel ID` asks for approval to cancel it", "`/axonx cancel ID` 申请取消任务"]
help.submit:
  - "`/axonx submit TASK key=value …` asks for approval to run one; `submit` alone opens a form"
  - "`/axonx submit 任务 key=value …` 申请运行任务；只输入 `submit` 会打开表单"
help.machines: ["`/axonx machines` lists the machines", "`/axonx machines` 列出机器"]
