# Why a schedule gets no card
schedule.off: ["Schedules are turned off here (plans.max_schedule is 0).", "这里没有启用定时运行（plans.max_schedule 为 0）。"]
schedule.by_app: ["Only a person can ask for a schedule.", "只有真人才能申请定时计划。"]
schedule.exists:
  - "Request {number} already has this schedule in this channel. /axonx schedules shows it, and can end it."
  - "请求 {number} 已在本频道设有相同的定时计划。可用 /axonx schedules 查看或结束它。"
schedule.exists_paused:
  - "Request {number} already has this schedule in this channel, and is paused. /axonx schedules can resume or end it."
  - "请求 {number} 已在本频道设有相同的定时计划，目前已暂停。可用 /axonx schedules 恢复或结束它。"
schedule.similar:
  - "⚠️ Request {number} already has a schedule of the same Tasks, at other times, in another channel or with another condition. Both would run."
  - "⚠️ 请求 {number} 已为相同的任务设有定时计划，只是时间、频道或提醒条件不同。两者都会运行。"
schedule.one_trigger: ["Give exactly one of cron and after_task.", "cron 和 after_task 必须且只能给出一个。"]
schedule.own_trigger: ["The plan runs its own after_task, so it would never end.", "计划本身会运行 after_task，会无限循环。"]
schedule.no_task: ["No machine has a Task named {task}.", "没有任何机器上有名为 {task} 的任务。"]
schedule.dated_name:
  - "Give a source whose name holds {date} by its whole Task ID, since a name alone could come to mean another Task."
  - "名称中含有 {date} 的来源请用完整的任务 ID 给出，因为只凭名称日后可能指向另一个任务。"
schedule.bad_zone: ["{zone} is no time zone such as Asia/Shanghai.", "{zone} 不是 Asia/Shanghai 这样的时区名。"]
schedule.bad_until: ["until must be from {first} to {last}.", "until 必须在 {first} 到 {last} 之间。"]
schedule.bad_cron:
  - "cron needs five fields, such as 30 8 * * 1-5, with * for the day of the month or for the weekday."
  - "cron 需要五个字段，例如 30 8 * * 1-5，且日期和星期中至少有一个是 *。"
schedule.too_often: ["It may fire at most once in {minutes} minutes.", "最多每 {minutes} 分钟触发一次。"]
schedule.never: ["It would not fire before its last day.", "在截止日期之前它不会触发。"]
# Cron in words
cron.whole: ["{days}, {times}", "{days}，{times}"]
cron.in_months: ["{whole}, only in {months}", "{whole}，仅限{months}"]
cron.at: ["at {times}", "{times}"]
cron.every_minutes: ["every {count} minutes from {first} to {last}", "{first} 至 {last} 每 {count} 分钟一次"]
cron.every_hour: ["every hour from {first} to {last}", "{first} 至 {last} 每小时一次"]
cron.every_hours: ["every {count} hours from {first} to {last}", "{first} 至 {last} 每 {count} 小时一次"]
cron.every_day: ["Every day", "每天"]
cron.on_weekdays: ["Every {days}", "每{days}"]
cron.of_month: ["On {days} of the month", "每月{days}"]
cron.nearest: ["On the month's weekday (Monday to Friday) nearest to day {day}", "每月离 {day} 日最近的当月工作日（周一至周五）"]
cron.day: ["day {days}", " {days} 日"]
cron.days: ["days {days}", " {days} 日"]
cron.last_day: ["the last day", "最后一天"]
cron.nth: ["the {place} {weekday}", "{place}{weekday}"]
cron.span: ["{first} to {last}", "{first}至{last}"]
cron.and: ["{most} and {last}", "{most}、{last}"]
cron.comma: [", ", "、"]
cron.places: ["first second third fourth fifth last", "第一个 第二个 第三个 第四个 第五个 最后一个"]
cron.weekdays: ["Monday Tuesday Wednesday Thursday Friday Saturday Sunday", "周一 周二 周三 周四 周五 周六 周日"]
cron.months:
  - "January February March April May June July August September October November December"
  - "1月 2月 3月 4月 5月 6月 7月 8月 9月 10月 11月 12月"
cron.minute_step:
  - "⚠️ The step in {part} does not divide an hour's 60 minutes, and its count starts again every hour. Check the times above."
  - "⚠️ {part} 的步长不能整除一小时的 60 分钟，且每小时重新计数。请核对上面的时间。"
cron.hour_step:
  - "⚠️ The step in {part} does not divide a day's 24 hours, and its count starts again every day. Check the times above."
  - "⚠️ {part} 的步长不能整除一天的 24 小时，且每天重新计数。请核对上面的时间。"
cron.day_step:
  - "⚠️ The step in {part} does not divide every month's days, and its count starts again every month. Check the days above."
  - "⚠️ {part} 的步长不能整除每个月的天数，且每月重新计数。请核对上面的日期。"
cron.month_step:
  - "⚠️ The step in {part} does not divide a year's 12 months, and its count starts again every year. Check the months above."
  - "⚠️ {part} 的步长不能整除一年的 12 个月，且每年重新计数。请核对上面的月份。"
cron.weekday_step:
  - "⚠️ The step in {part} does not divide a week's 7 days, and its count starts again every week. Check the days above."
  - "⚠️ {part} 的步长不能整除一周的 7 天，且每周重新计数。请核对上面的日期。"
cron.equal_range:
  - "⚠️ {part} goes all the way round, and so means every value. For that one alone, write {value}."
  - "⚠️ {part} 会绕满一圈，表示所有取值。若只要这一个，请写 {value}。"
# The card and the lists
schedule.at_times: ["*When:* {times}, in {zone}", "时间：{times}，时区 {zone}"]
schedule.after_task: ["*When:* after {task} succeeds, on any machine", "时间：{task} 在任一机器上成功之后"]
schedule.in_turn:
  - "It fires once for each success, one firing at a time. Up to {backlog} successes can wait; any more do not fire, and the requester is told."
  - "每次成功各触发一次，逐个运行。最多可有 {backlog} 次成功排队等待；超出的不会触发，并会通知申请人。"
schedule.merges:
  - "Successes that come close together, or during a firing, share one firing. A new or renewed schedule fires once for each."
  - "相隔很近或在运行期间出现的多次成功会合并为一次触发。新建或续期的定时计划则每次成功各触发一次。"
schedule.replaces: ["It takes the place of request {number}.", "它将取代请求 {number}。"]
schedule.stops_merging:
  - "⚠️ Request {number} merges successes into one firing, and this one does not."
  - "⚠️ 请求 {number} 会把多次成功合并为一次触发，本请求不会。"
schedule.backlog: ["Successes waiting: {count}", "排队中的成功：{count} 次"]
schedule.next: ["Next: {times}", "接下来：{times}"]
schedule.until: ["Ends {time}", "{time} 结束"]
schedule.covers:
  - "⚠️ One approval covers every firing until then. Each gets new Task names, and {date} in an input becomes its date."
  - "⚠️ 一次批准覆盖到期前的每次触发。每次使用新的任务名，输入中的 {date} 会换成当天日期。"
schedule.renewed: ["A later request has renewed it.", "已由之后的请求续期。"]
schedule.last_ended: ["Last fired {time}: {done} of {total:Task|Tasks} succeeded", "上次触发 {time}：{total} 个任务中 {done} 个成功"]
schedule.last_running: ["Running since {time}: {done} of {total:Task|Tasks} so far", "自 {time} 起运行中：{total} 个任务中已完成 {done} 个"]
schedule.heading: ["This channel's schedules, and yours", "本频道和你的定时计划"]
schedule.of_axonx: ["AxonX's own schedules", "AxonX 自己的定时任务"]
schedule.last_task: ["Last Task: {state} {task_id}", "上一个任务：{state} {task_id}"]
schedule.last_call: ["Last call of {job}: {state}", "上次调用 {job}：{state}"]
schedule.has_changed: ["This schedule has changed since you saw it.", "此定时计划在你查看之后有了变化。"]
schedule.not_resumer:
  - "Someone else paused this, so only they or an approver can resume it."
  - "它是被别人暂停的，只有暂停的人或审批人可以恢复。"
# Firing
schedule.fires: ["🗓️ The schedule of request {number} fires for {time}.", "🗓️ 请求 {number} 的定时计划触发：{time}。"]
schedule.missed_times:
  - "It missed {count:earlier time|earlier times}, from {first} to {last}, which are not made up."
  - "此前错过了 {count} 次（{first} 至 {last}），不再补跑。"
schedule.missed_triggers:
  - "Its Task succeeded {count:more time|more times} since it last fired, and this run stands for them all."
  - "自上次触发以来，它等待的任务还成功了 {count} 次，本次运行一并代表。"
schedule.backlog_full:
  - "the schedule of request {number} has {backlog} successes waiting, which is its limit. It does not fire for this one, or for any other until there is room:"
  - "请求 {number} 的定时计划已有 {backlog} 次成功在排队，达到上限。下面这次不会触发，在腾出空位之前的其他成功也不会："
schedule.dropped:
  - "Successes that did not fire, because the backlog was full: {count}."
  - "因排队已满而未触发的成功：{count} 次。"
schedule.backlog_lost: ["Successes that were waiting, and will not fire: {count}.", "原在排队、不再触发的成功：{count} 次。"]
schedule.not_fired: ["Nothing ran this time.", "本次没有运行。"]
schedule.unposted:
  - "takes no message from me, so the schedule of request {number} cannot fire. Invite me back or unarchive it. Until then its times are missed."
  - "请求 {number} 的定时任务无法触发，因为我无法在这个频道发言。请重新邀请我或取消归档。在此之前的触发都会错过。"
schedule.unchecked:
  - "The schedule of request {number} has been unable to fire for ten minutes or more, because AxonX or Slack does not answer. I keep trying."
  - "AxonX 或 Slack 没有响应，请求 {number} 的定时任务已至少十分钟无法触发。我会继续尝试。"
schedule.fires_again: ["The schedule of request {number} has fired again.", "请求 {number} 的定时任务已恢复触发。"]
schedule.waiting:
  - "This firing cannot be checked yet, because AxonX or Slack does not answer. I keep trying."
  - "AxonX 或 Slack 没有响应，本次触发暂时无法核查。我会继续尝试。"
schedule.too_late:
  - "nothing ran this time: it could not begin before its next time or the end of its last day."
  - "本次没有运行：直到下一次触发时间或最后一天结束，它都未能开始。"
schedule.too_early:
  - "nothing ran this time: my clock was ahead, and this time has not come yet."
  - "本次没有运行：我的时钟曾经偏快，这个时间尚未到来。"
schedule.ran_early:
  - "nothing ran this time: it has already run, too early, while my clock was ahead. Please check that run's results."
  - "本次没有运行：我的时钟偏快时，它已经提前运行过。请检查那次运行的结果。"
schedule.put_back:
  - "my clock was ahead, so the schedule of request {number} was waiting until after {time}. It may have missed times, and goes on from now."
  - "我的时钟曾经偏快，请求 {number} 的定时计划因此一直在等到 {time} 之后。它可能错过了一些触发，现已恢复正常。"
schedule.held_back:
  - "the schedule of request {number} is due, but waits for request {fired} to end. If that never can, end the schedule and ask for a new one."
  - "请求 {number} 的定时计划已到时间，但在等待请求 {fired} 结束。如果它无法结束，请结束该定时计划并重新申请。"
schedule.not_active: ["The schedule was paused or ended just now.", "定时计划刚刚被暂停或结束。"]
schedule.no_thread: ["Slack would not let me post in its channel.", "Slack 不允许我在它的频道里发消息。"]
schedule.failing: ["{count} firings in a row did not succeed.", "连续 {count} 次触发都没有成功。"]
schedule.loop:
  - "Its own firing led to {task_id}, which would have set it off again."
  - "它自己的触发导致了 {task_id}，这会再次触发它。"
schedule.lapsed: ["Its last day, {until}, has passed.", "它的最后一天 {until} 已过。"]
schedule.lapsed_unfired:
  - "Its last day, {until}, has passed, and its last firing was missed."
  - "它的最后一天 {until} 已过，最后一次触发被错过了。"
schedule.lapses_soon: ["the schedule of request {number} ends on {until}.", "请求 {number} 的定时计划将于 {until} 结束。"]
# A quiet schedule's condition
condition.one_side: ["notify_if needs exactly one of below and above.", "notify_if 的 below 和 above 必须且只能给出一个。"]
condition.bad_days: ["A window for {figure} must have {least} to {most} days.", "{figure} 的窗口必须在 {least} 到 {most} 天之间。"]
condition.bad_limit:
  - "{figure} lies between {lowest} and {highest}, so a limit of {limit:g} would hold always or never. 5% is 0.05, and a drawdown of over 10% is below -0.1."
  - "{figure} 的取值在 {lowest} 到 {highest} 之间，阈值 {limit:g} 要么总是满足，要么永不满足。5% 写作 0.05，回撤超过 10% 写作 below -0.1。"
condition.no_backtest: ["notify_if reads a backtest's figure, and no step is a backtest.", "notify_if 读取的是回测的指标，但计划里没有回测步骤。"]
condition.unreadable:
  - "Write it like this: 60-day net_sharpe below 0.8. The figures are {figures}."
  - "请这样写：60-day net_sharpe below 0.8。可用的指标有 {figures}。"
condition.label: ["Notify only if", "仅在以下情况提醒"]
condition.hint:
  - "Such as 60-day net_sharpe below 0.8, or 20-day net_return above 5%. Figures: {figures}. Leave it empty to hear of every firing."
  - "例如 60-day net_sharpe below 0.8，或 20-day net_return above 5%。指标：{figures}。留空则每次触发都提醒。"
conditionfigure.net_sharpe: ["net Sharpe", "净夏普比率"]
conditionfigure.net_return: ["net return", "净收益"]
conditionfigure.net_excess: ["net excess over the benchmark", "相对基准的净超额收益"]
conditionfigure.max_drawdown: ["maximum drawdown", "最大回撤"]
conditionfigure.volatility: ["annualised volatility", "年化波动率"]
conditionfigure.rank_ic: ["mean RankIC", "RankIC 均值"]
conditionside.below: ["below", "低于"]
conditionside.above: ["above", "高于"]
quiet.condition:
  - "*Notify if:* the {figure} of the last {days:trading day|trading days} is {side} {limit}"
  - "提醒条件：最近 {days} 个交易日的{figure}{side} {limit}"
quiet.explained:
  - "Its firings share one thread and mention nobody, until that begins to hold, a Task fails or the data is stale. The requester is told once, and once more when it recovers."
  - "各次触发共用一个话题且不提醒任何人，直到条件开始满足、任务失败或数据过期。届时提醒申请人一次，恢复时再提醒一次。"
quiet.noisy_sharpe:
  - "Over {days} days, luck alone moves a Sharpe ratio by about ±{error:.1f}, so it may cross back and forth with nothing changed."
  - "在 {days} 天的窗口里，仅凭运气夏普比率就会波动约 ±{error:.1f}，所以即使策略没有变化，也可能反复越过阈值。"
quiet.noisy:
  - "So short a window is much moved by luck, so it may cross back and forth with nothing changed."
  - "窗口这么短，受运气影响很大，即使策略没有变化，也可能反复越过阈值。"
quiet.first_check:
  - "It is first checked once {days:such day has|such days have} passed, on {day} at the earliest."
  - "凑满这样的 {days} 个交易日后才会首次检查，最早在 {day}。"
quiet.few_checks:
  - "⚠️ That leaves at most {checks:check|checks} before it ends. The requester is reminded to renew it, which keeps the days so far."
  - "⚠️ 到期前最多只能检查 {checks} 次。届时会提醒申请人续期，续期后已累积的交易日继续有效。"
quiet.never_full:
  - "⚠️ It ends before {days:such day|such days} can have passed, so the condition is checked only if it is renewed."
  - "⚠️ 到期前还凑不满这样的 {days} 个交易日，只有续期之后才能检查该条件。"
# A quiet schedule's firings
quiet.thread:
  - "🔕 Later firings go in this thread too. It watches whether the {days}-day {figure} is {side} {limit}."
  - "🔕 之后的触发也在本话题中进行。它关注 {days} 日{figure}是否{side} {limit}。"
quiet.what: ["{count:Task|Tasks}, under the approval of request {number}.", "{count} 个任务，依据请求 {number} 的批准。"]
quiet.title_running: ["▶️ *Running*", "▶️ 运行中"]
quiet.title_succeeded: ["✅ *Finished*", "✅ 已完成"]
quiet.title_ended: ["⚠️ *Ended, and not all went well*", "⚠️ 已结束，但并非全部成功"]
quiet.title_stopped: ["🛑 *Stopped* by {user}", "🛑 已被 {user} 停止"]
quiet.holds:
  - "The {days}-day {figure} is *{value}*, which is {side} {limit} (Top {top_n}, {start} to {end})."
  - "{days} 日{figure}为 {value}，{side} {limit}（Top {top_n}，{start} 至 {end}）。"
quiet.clear:
  - "The {days}-day {figure} is {value}, which is not {side} {limit} (Top {top_n}, {start} to {end})."
  - "{days} 日{figure}为 {value}，不{side} {limit}（Top {top_n}，{start} 至 {end}）。"
quiet.few_days:
  - "⏳ Not checked: too few days. The {figure} needs {days}, and the backtest has {count}."
  - "⏳ 未检查：天数不足。{figure}需要 {days} 天，回测只有 {count} 天。"
quiet.few_days_after:
  - "⏳ Not checked yet: too few days. The {figure} needs {days} after {after}, and has {count}."
  - "⏳ 尚未检查：天数不足。{figure}需要 {after} 之后的 {days} 天，目前只有 {count} 天。"
quiet.no_figure:
  - "⚠️ Not checked: the days from {start} to {end} give no {figure}, as when the returns never vary, or there is no benchmark or risk-free rate."
  - "⚠️ 未检查：{start} 至 {end} 的数据算不出{figure}，例如收益没有波动，或缺少基准或无风险利率。"
quiet.unread: ["⚠️ Not checked: {reason}", "⚠️ 未检查：{reason}"]
quiet.no_backtest: ["⚠️ Not checked: no backtest ran.", "⚠️ 未检查：没有运行任何回测。"]
quiet.missed: ["⚠️ Not checked: the last firing did not run.", "⚠️ 未检查：上次触发没有运行。"]
quiet.failed:
  - "⚠️ {done} of {total:Task|Tasks} succeeded. A backtest that did not succeed is not checked."
  - "⚠️ {total} 个任务中 {done} 个成功。未成功的回测不会被检查。"
quiet.changed: ["the schedule of request {number} has news.", "请求 {number} 的定时计划有新情况。"]
troublebegan.holds: ["🔔 *Its condition now holds.*", "🔔 提醒条件已满足。"]
troublebegan.failed: ["🔔 *A Task failed.*", "🔔 有任务失败。"]
troublebegan.stale: ["🔔 *Its data is stale.*", "🔔 数据已过期。"]
troublebegan.unread: ["🔔 *Its condition cannot be checked.*", "🔔 无法检查提醒条件。"]
troubleended.holds: ["✅ Recovered: its condition no longer holds.", "✅ 已恢复：提醒条件不再满足。"]
troubleended.failed: ["✅ Recovered: its Tasks succeed again.", "✅ 已恢复：任务重新运行成功。"]
troubleended.stale: ["✅ Recovered: its data is fresh again.", "✅ 已恢复：数据已更新。"]
troubleended.unread: ["✅ Recovered: its backtest can be read again.", "✅ 已恢复：回测结果可以读取了。"]
tracked.only_after: ["Its figures cover only the days after {after}.", "各项数字只涵盖 {after} 之后的交易日。"]
tracked.no_days:
  - "There are no figures yet: they cover only the days after {after}, and the data ends on {end}."
  - "暂时没有数字：只统计 {after} 之后的交易日，而数据截至 {end}。"

step.find_schedules: ["Looking for schedules", "正在查找定时计划"]

card.scheduled: ["🗓️ *Scheduled.* Approved by {voters}", "🗓️ 已排期，已由 {voters} 批准"]
schedule.title_paused: ["⏸️ *Schedule paused.* Approved by {voters}", "⏸️ 定时计划已暂停，此前由 {voters} 批准"]
schedule.title_ended: ["⏹️ *Schedule ended.* Approved by {voters}", "⏹️ 定时计划已结束，此前由 {voters} 批准"]
schedule.title_renewed: ["🔁 *Schedule renewed.* Approved by {voters}", "🔁 定时计划已续期，此前由 {voters} 批准"]

schedulestate.active: ["▶️ Active", "▶️ 生效中"]
schedulestate.paused: ["⏸️ Paused", "⏸️ 已暂停"]
schedulestate.ended: ["⏹️ Ended", "⏹️ 已结束"]

home.schedules: ["Your schedules", "你的定时计划"]

confirm.pause:
  - "Pause this schedule? It will not fire until it is resumed. A firing that has started a Task goes on, and has its own Stop."
  - "要暂停此定时计划吗？恢复之前它不会触发。已启动任务的那次触发会继续，可在它自己的卡片上停止。"
confirm.resume: ["Resume this schedule? It will fire again.", "要恢复此定时计划吗？它将再次按时触发。"]
confirm.end:
  - "End this schedule? To fire again it will need a new approval. A firing that has started a Task goes on, and has its own Stop."
  - "要结束此定时计划吗？再次启用需要重新批准。已启动任务的那次触发会继续，可在它自己的卡片上停止。"
button.pause: ["Pause", "暂停"]
button.resume: ["Resume", "恢复"]
button.end: ["End", "结束"]
button.renew: ["Ask to renew", "申请续期"]

schedulenews.active: ["the schedule of request {number} has been resumed.", "请求 {number} 的定时计划已恢复。"]
schedulenews.paused: ["the schedule of request {number} is paused.", "请求 {number} 的定时计划已暂停。"]
schedulenews.ended: ["the schedule of request {number} has ended.", "请求 {number} 的定时计划已结束。"]

help.schedules: ["`/axonx schedules` lists what runs by itself", "`/axonx schedules` 列出定时运行的内容"]
