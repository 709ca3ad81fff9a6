# Why a plan gets no card
plan.off: ["Plans are turned off here (plans.max_tasks is 0).", "这里没有启用计划（plans.max_tasks 为 0）。"]
plan.too_many:
  - "The plan has {count} Tasks, and may have 1 to {limit}."
  - "计划包含 {count} 个任务，只允许 1 到 {limit} 个。"
plan.name_twice: ["Two steps have this name.", "有两个步骤使用这个名字。"]
plan.no_step: ["It waits for {name}, and no step has that name.", "它等待 {name}，但没有这个名字的步骤。"]
plan.cycle: ["These steps wait for each other: {names}", "这些步骤互相等待：{names}"]
plan.reserved: ["{name} cannot be one of its inputs in a plan.", "在计划中，{name} 不能作为输入。"]
plan.input_twice: ["{name} is both an input and swept.", "{name} 既是输入，又在扫描里。"]
plan.bad_sweep: ["The sweep of {name} needs values, each of them once.", "{name} 的扫描需要取值，且不能重复。"]
plan.other_machine:
  - "Its source {name} runs on another machine, and a Task reads sources only on its own."
  - "它的上游 {name} 在另一台机器上运行，而任务只能读取本机的上游。"
plan.needed_by: ["{name} waits for it, so drop that step first.", "{name} 在等待它，请先去掉那个步骤。"]
plan.bad_line: ["{line} is not `name: value`.", "{line} 不是 `名称: 值` 的形式。"]
plan.not_saved: ["Name one of the saved plans: {names}.", "请指定一个已保存的计划：{names}。"]
plan.none_saved: ["No plan is saved. They go under plans.saved in axonx-bot.yaml.", "还没有保存的计划。请写在 axonx-bot.yaml 的 plans.saved 下。"]
plan.bad_override:
  - "{key} is not step.input. The steps are: {names}."
  - "{key} 不是 步骤.输入 的形式。步骤有：{names}。"
plan.guessed:
  - "{text} is read as {value}, because the Task does not say that it is text. If it is, write {as_text}."
  - "任务没有说明这是文本，因此 {text} 被读作 {value}。如果它是文本，请写成 {as_text}。"
plan.cancel_title: ["The running Tasks of request {number}", "请求 {number} 运行中的任务"]
# In the thread
plan.first_failure:
  - "in step {step} of request {number}, `{task_id}` did not succeed. What depends on it is skipped, and the rest goes on."
  - "请求 {number} 的步骤 {step} 中，`{task_id}` 没有成功。依赖它的步骤将被跳过，其余继续。"
plan.skipped: ["I skipped {count:Task|Tasks} ({names}).", "已跳过 {count} 个任务，所属步骤：{names}。"]
plan.ended: ["request {number} has ended: {done} of {total:Task|Tasks} succeeded.", "请求 {number} 已结束：{total} 个任务中 {done} 个成功。"]
plan.cancelled: ["request {number} has cancelled {done} of {total:Task|Tasks}.", "请求 {number} 已取消 {total} 个任务中的 {done} 个。"]

# The card
board.plan: ["plan", "计划"]
board.what:
  - "A plan of {count:Task|Tasks}, at most {parallel} at a time, asked for by {user}."
  - "计划共 {count} 个任务，最多同时运行 {parallel} 个，申请人 {user}。"
board.what_cancel: ["Cancel {count:Task|Tasks}, asked for by {user}.", "取消 {count} 个任务，申请人 {user}。"]
board.step: ["{count} × {task} on {machine}", "{count} × {task}，机器 {machine}"]
board.sources: ["reads {names}", "读取 {names}"]
board.after: ["after {names}", "在 {names} 之后"]
board.each_of: ["each of", "分别取"]
board.varying: ["And for each of its Tasks:", "各任务各自的参数："]
board.running: ["▶️ *Running.* Approved by {voters}", "▶️ 运行中，已由 {voters} 批准"]
board.cancelling: ["⏳ *Cancelling.* Approved by {voters}", "⏳ 正在取消，已由 {voters} 批准"]
board.queued: ["🕒 Waiting for room", "🕒 等待空位"]
board.no_room:
  - "Waiting for room on {machines}. Plans and studies take turns there, and together run at most {limit:Task|Tasks} at once."
  - "正在等待 {machines} 上的空位。计划和研究轮流使用该机器，合计最多同时运行 {limit} 个任务。"
board.not_cancelled: ["▫️ Not cancelled", "▫️ 未取消"]
board.succeeded: ["✅ *Finished.* Approved by {voters}", "✅ 已完成，已由 {voters} 批准"]
board.ended: ["⚠️ *Ended, and not all went well.* Approved by {voters}", "⚠️ 已结束，但并非全部成功。已由 {voters} 批准"]
board.stopped: ["🛑 *Stopped* by {user}. Approved by {voters}", "🛑 已被 {user} 停止。已由 {voters} 批准"]

stepstate.waiting: ["🕒 Waiting", "🕒 等待中"]
stepstate.sending: ["⏳ Being sent", "⏳ 正在发送"]
stepstate.unconfirmed: ["⏳ Sent, not confirmed", "⏳ 已发送，尚未确认"]
stepstate.done: ["✅ Done", "✅ 已执行"]
stepstate.failed: ["❌ Refused", "❌ 被拒绝"]
stepstate.unknown: ["❓ Outcome unknown", "❓ 结果未知"]
stepstate.skipped: ["🚫 Skipped", "🚫 已跳过"]

confirm.stop: ["Stop this plan? No further step will be sent.", "要停止此计划吗？之后的步骤都不会再发送。"]
button.stop: ["Stop", "停止"]
button.cancel_running: ["Cancel running Tasks", "取消运行中的任务"]
button.rest: ["Run the rest", "运行剩余部分"]

click.no_rest: ["This plan has nothing left to run.", "此计划没有剩余可运行的部分。"]
click.rest_has_run: ["Request {number} has taken over the rest. Use its card.", "剩余部分已由请求 {number} 接手，请使用它的卡片。"]

step.submit_plan: ["Proposing a plan", "正在提议计划"]

# The form
form.edit_plan: ["Edit the plan", "编辑计划"]
form.edit_plan_button: ["Save", "保存"]
form.plan_note: ["Write a line of name: value for each input.", "每个输入写一行 名称: 值。"]
form.inputs_of: ["{name} ({task}): inputs", "{name}（{task}）：输入"]
form.sweep_of: ["{name} ({task}): values to sweep", "{name}（{task}）：扫描的取值"]
form.input_list: ["Its inputs, with their defaults: {inputs}", "可用的输入及默认值：{inputs}"]
form.required: ["{name} (required)", "{name}（必填）"]
form.no_inputs: ["This Task lists no inputs.", "此任务没有列出任何输入。"]
form.sweep_hint:
  - "Put commas between the values. A comma inside brackets or quotes is part of its value."
  - "用逗号分隔各个值。括号或引号里的逗号属于值本身。"
form.drop: ["Drop a step", "去掉一个步骤"]
form.too_many: ["{count:more box does|more boxes do} not fit a form, and will not change.", "另有 {count} 项放不进表单，将保持不变。"]

help.run:
  - "`/axonx run NAME step.input=value …` asks for approval to run a saved plan"
  - "`/axonx run 名称 步骤.输入=值 …` 申请运行已保存的计划"
