# Why a study gets no card
study.off: ["Studies are turned off here (studies.max_trials is 0).", "这里没有启用研究（studies.max_trials 为 0）。"]
study.by_app: ["Only a person can ask for a study.", "只有人可以申请研究。"]
study.no_backtest:
  - "A trial must be a backtest that has the input as_of_date, and {task} is not one."
  - "试验必须是带有 as_of_date 输入的回测任务，而 {task} 不是。"
study.swept_source: ["A trial cannot read a step that has a sweep.", "试验不能读取带有扫描的步骤。"]
study.outside_data:
  - "The data runs from {first} to {last}, and the holdout must begin inside that."
  - "数据从 {first} 到 {last}，留出期必须在这段时间内开始。"
study.short_search:
  - "The data begins on {first}, and a trial needs {days} trading days before the holdout."
  - "数据从 {first} 开始，而每次试验需要留出期之前有 {days} 个交易日。"
study.too_many: ["A study may have at most {limit:trial|trials}.", "一项研究最多可有 {limit} 次试验。"]
study.too_long: ["A search may last at most {days:day|days}.", "搜索最多可持续 {days} 天。"]
study.in_future: ["It must be a day in the past.", "必须是过去的日期。"]
study.sets_as_of_date: ["Leave as_of_date out. I set it from holdout_from.", "请不要填写 as_of_date，它由 holdout_from 决定。"]
study.cannot_vary: ["A study cannot vary this.", "研究不能改变这一项。"]
study.also_fixed: ["It is both fixed and varied.", "它既是固定的，又是可变的。"]
study.only_formula:
  - "Only a formula may be `any`. Give a range or a list of choices."
  - "只有公式可以是 `any`。请给出范围或候选值列表。"
study.bad_bound:
  - "Give a range as {{min, max}} with the lower number first, a list of 1 to {most} choices, or `any` for a formula."
  - "请给出范围 {{min, max}}（较小的数在前）、1 到 {most} 个候选值的列表，或对公式使用 `any`。"

# Bounds
study.one_of: ["one of {values}", "{values} 之一"]
study.range: ["a number from {least} to {most}", "{least} 到 {most} 之间的数"]
study.whole_range: ["a whole number from {least} to {most}", "{least} 到 {most} 之间的整数"]
study.any_formula: ["any formula", "任意公式"]
study.not_varied: ["This is not among the inputs that you may choose.", "这不在可选择的输入之列。"]
study.out_of_bounds: ["{value} is out of bounds. It must be {bound}.", "{value} 超出范围，必须是 {bound}。"]
study.missing: ["It is missing, and must be {bound}.", "缺少这一项，必须是 {bound}。"]

# The card
study.label: ["study", "研究"]
study.what:
  - "A study of at most {count:trial|trials}, {parallel} at a time, asked for by {user}."
  - "研究最多进行 {count} 次试验，同时运行 {parallel} 个，申请人 {user}。"
study.goal: ["Goal: {goal}", "目标：{goal}"]
study.each_trial: ["*Each trial* runs {task} on {machine}", "*每次试验* 运行 {task}，机器 {machine}"]
study.fixed: ["Fixed:", "固定："]
study.varied: ["The agent chooses these, and asks nobody:", "以下由智能体自行选择，不再询问："]
study.limits:
  - "*Limits:* the search ends {deadline} after approval, or when the model has cost ${cost:.2f}."
  - "*限制：* 批准 {deadline} 后，或模型费用达到 ${cost:.2f} 时，搜索结束。"
study.dates: ["*Holdout:* {first} to {last}.", "*留出期：* {first} 至 {last}。"]
study.dates_open: ["*Holdout:* {first} to the end of the data.", "*留出期：* {first} 至数据末尾。"]
study.sealed:
  - "The search never sees it. One trial is run on it, once, for the verdict."
  - "搜索看不到这段日期。只有一次试验会在其上运行一次，用于判定。"
study.seen:
  - "So far {openings:study has|studies have} opened those dates, and {others:other backtest has|other backtests have} covered them."
  - "迄今已有 {openings} 项研究开启过这段日期，另有 {others} 次回测覆盖过它。"
study.not_blind:
  - "An idea that came from those backtests is not tested blind."
  - "如果想法来自那些回测，这次检验就不是盲测。"
study.seen_by_others:
  - "⚠️ {count:other backtest has|other backtests have} covered the holdout's dates. An idea that came from there was not tested blind."
  - "⚠️ 另有 {count} 次回测覆盖过留出期的日期。如果想法来自那些回测，这次检验就不是盲测。"
study.too_short:
  - "⚠️ *The holdout is too short to show anything:* a verdict needs {days} trading days."
  - "⚠️ *留出期太短，无法得出任何结论：* 判定至少需要 {days} 个交易日。"
study.needs_data_until:
  - "I do not know yet where the data ends. If that is before {last}, the holdout is too short for most real edges."
  - "目前还不知道数据到哪一天结束。如果早于 {last}，对多数真实的优势而言留出期就太短了。"
study.short:
  - "⚠️ *The holdout is too short for most real edges:* only an information ratio above {ratio:.1f} would be supported."
  - "⚠️ *对多数真实的优势而言，留出期太短：* 信息比率高于 {ratio:.1f} 才能获得支持。"

# The board
study.title_stopped: ["🛑 *Stopped.* Approved by {voters}", "🛑 已停止。已由 {voters} 批准"]
study.stopped_by: ["{user} stopped it.", "已被 {user} 停止。"]
study.preparing: ["Preparing the data", "正在准备数据"]
study.searching: ["Searching", "正在搜索"]
study.closing: ["The search has ended", "搜索已结束"]
study.opening: ["Opening the holdout", "正在开启留出期"]
study.trials_used: ["*{count} of {most}* trials used", "已用试验 *{count}/{most}*"]
study.under_way: ["{count} under way", "{count} 个进行中"]
study.failed: ["{count} failed", "{count} 个失败"]
study.cost: ["model cost ${cost:.2f} of ${most:.2f}", "模型费用 ${cost:.2f}/${most:.2f}"]
study.best:
  - "*Best so far:* trial {number}, alpha {alpha} a year, t = {t}. A search flatters its best, so this is no verdict."
  - "*目前最佳：* 试验 {number}，年化 alpha {alpha}，t = {t}。搜索中的最佳结果总是偏高，因此这不是判定。"
study.candidate:
  - "*Candidate:* trial {number}, with alpha {alpha} a year and t = {t} in the search, which flatters it."
  - "*候选：* 试验 {number}，搜索期的年化 alpha 为 {alpha}，t = {t}（搜索期的结果总是偏高）。"
study.still_sealed: ["🔒 It is sealed.", "🔒 尚未开启。"]
study.until: ["The search ends by {time}.", "搜索最迟于 {time} 结束。"]
study.no_room:
  - "Waiting for room on {machine}. Plans and studies take turns there, and together run at most {limit:Task|Tasks} at once."
  - "正在等待 {machine} 上的空位。计划和研究轮流使用该机器，合计最多同时运行 {limit} 个任务。"
study.model_down: ["The model does not answer, and I keep trying: {error}", "模型没有响应，我会继续尝试：{error}"]
study.broke_off: ["its turn broke off", "本轮中断"]
study.axonx_down: ["AxonX does not answer, and I keep trying: {error}", "AxonX 没有响应，我会继续尝试：{error}"]
study.own_fault: ["I met a fault of my own, which is in my log, and I keep trying.", "我遇到了自身的故障（详见日志），会继续尝试。"]
study.day_cap:
  - "Today's limit on the model's cost is reached. The search goes on after midnight UTC."
  - "今天的模型费用已达上限。搜索将在 UTC 零点后继续。"
study.held_up: ["study {number} is held up. It goes on by itself as soon as it can.", "研究 {number} 受阻，一旦可能就会自动继续。"]
study.goes_on: ["study {number} goes on.", "研究 {number} 已继续。"]
study.home: ["Your studies", "你的研究"]
study.too_late:
  - "This study cannot be stopped: it has ended, or its holdout is already open."
  - "这项研究无法停止：它已结束，或留出期已经开启。"
button.stop_study: ["Stop", "停止"]
confirm.stop_study:
  - "Stop this study for good? No further trial starts, and the holdout stays sealed, so there is no verdict."
  - "要彻底停止这项研究吗？不会再开始新的试验，留出期保持封存，因此不会有判定。"
step.submit_study: ["Proposing a study", "正在提议研究"]

# The ending
study.found: ["study {number} has ended: *its candidate held up on the holdout.*", "研究 {number} 已结束：*候选策略通过了留出期的检验。*"]
study.nothing_found: ["study {number} has ended: *nothing found.*", "研究 {number} 已结束：*没有发现。*"]
study.ended: ["study {number} has ended.", "研究 {number} 已结束。"]
study.halted: ["study {number} has ended early, for the reason below.", "研究 {number} 提前结束，原因见下。"]
study.stopped: ["study {number} was stopped.", "研究 {number} 已被停止。"]
study.used: ["It ran {count} of at most {most:trial|trials}, and the model cost ${cost:.2f}.", "共运行 {count} 次试验（上限 {most}），模型费用 ${cost:.2f}。"]
study.why_finished: ["The agent ended the search.", "智能体结束了搜索。"]
study.why_budget: ["The budget of trials ended the search.", "试验次数用完，搜索结束。"]
study.why_deadline: ["The deadline ended the search.", "到达截止时间，搜索结束。"]
study.why_cost: ["The limit on cost ended the search.", "达到费用上限，搜索结束。"]
study.why_silent: ["The search ended when the agent started no new trial.", "智能体没有再开始新的试验，搜索结束。"]
study.none_scored: ["No trial gave figures, so this says nothing about the idea.", "没有一次试验得出数据，因此这不能说明该想法的好坏。"]
study.unopened: ["🔒 The holdout was not opened, so there is no verdict.", "🔒 留出期未开启，因此没有判定。"]
study.no_verdict:
  - "The run on the whole period was sent, but gave no verdict. It counts as an opening of the holdout all the same."
  - "整个期间的运行已发送，但未能得出判定。这仍然算作开启过一次留出期。"
study.maybe_opened:
  - "The run on the whole period may have been sent, and gave no verdict. It counts as an opening of the holdout all the same."
  - "整个期间的运行可能已发送，但未能得出判定。这仍然算作开启过一次留出期。"
study.unjudged: ["Its candidate, below, was trial {number}.", "它的候选是试验 {number}，见下。"]
study.run_on: ["Tasks that had started run on.", "已经开始的任务会继续运行。"]
study.chosen_best:
  - "The candidate is trial {number} (Top {top_n}), which had the best t-value. Its run on the whole period is {run}."
  - "候选是 t 值最高的试验 {number}（Top {top_n}）。它在整个期间上的运行是 {run}。"
study.chosen_by_agent:
  - "The candidate is trial {number} (Top {top_n}), which the agent chose. Its run on the whole period is {run}."
  - "候选是智能体选定的试验 {number}（Top {top_n}）。它在整个期间上的运行是 {run}。"
study.source_reaches:
  - "⚠️ *The holdout is not unseen:* the source {task_id} has dates up to {last}, so it may have been fitted on it."
  - "⚠️ *留出期并非未见过：* 上游 {task_id} 的日期直到 {last}，可能在留出期上拟合过。"
study.source_undated:
  - "⚠️ The source {task_id} does not state its last day. If it was fitted on the holdout's dates, the verdict flatters."
  - "⚠️ 上游 {task_id} 没有说明其最后日期。如果它在留出期上拟合过，判定就会偏高。"
study.search: ["Search", "搜索期"]
study.holdout: ["Holdout", "留出期"]
study.row_from: ["From", "开始"]
study.row_to: ["To", "结束"]
study.row_alpha: ["Alpha a year", "年化 alpha"]
study.row_rank_ic: ["RankIC", "RankIC"]
study.row_turnover: ["Daily turnover", "日均换手率"]
study.chart_title: ["Study {number}, trial {trial}", "研究 {number}，试验 {trial}"]

# Why it ended early
study.late_steps: ["The deadline came before the data was ready.", "数据尚未就绪，截止时间已到。"]
study.step_failed: ["The step {name} did not succeed: {error}", "步骤 {name} 没有成功：{error}"]
study.ignores_date:
  - "Trial {number} ran until {last}, so this Task does not obey as_of_date. The agent was told none of its figures."
  - "试验 {number} 运行到了 {last}，说明此任务不遵守 as_of_date。它的数据没有告诉智能体。"
study.empty_holdout: ["The data ends on {last}, before the holdout begins.", "数据在 {last} 结束，早于留出期的开始。"]

# The form
form.edit_study: ["Edit the study", "编辑研究"]
form.edit_study_button: ["Save", "保存"]
study.box_vary: ["What the agent may choose", "智能体可以选择的输入"]
study.vary_hint:
  - "Write a line for each input: a range as name: 1 .. 21, choices as name: 5, 10, 20, or formula: any."
  - "每个输入写一行：范围写作 名称: 1 .. 21，候选值写作 名称: 5, 10, 20，或 formula: any。"
study.box_goal: ["Goal", "目标"]
study.box_holdout: ["The holdout's first day", "留出期的第一天"]
study.box_trials: ["The most trials", "最多试验次数"]
study.box_parallel: ["Trials at a time", "同时运行的试验数"]
study.box_deadline: ["Deadline, such as 90m or 12h", "截止时间，例如 90m 或 12h"]
