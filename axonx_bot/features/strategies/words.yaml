help.save: ["`/axonx save NAME ID` keeps a backtest as a strategy", "`/axonx save 名称 ID` 将回测保存为策略"]
help.strategies: ["`/axonx strategies [NAME]` lists saved strategies, or shows one", "`/axonx strategies [名称]` 列出已保存的策略，或查看其中一个"]
help.reproduce: ["`/axonx reproduce ID` asks for approval to run a result and all its sources again", "`/axonx reproduce ID` 申请重新运行某个结果的完整链路"]
help.memo: ["`/axonx memo ID` writes a backtest up as one HTML file", "`/axonx memo ID` 将回测写成一份 HTML 备忘录"]
help.track: ["`/axonx track NAME [60-day sharpe below 0.8]` asks for approval to run a strategy on fresh data", "`/axonx track 名称 [60-day sharpe below 0.8]` 申请用新数据持续运行策略"]
step.save_strategy: ["Saving the strategy", "正在保存策略"]
step.use_strategy: ["Working with saved strategies", "正在处理已保存的策略"]
home.strategies: ["Saved strategies", "已保存的策略"]
button.share_strategy: ["Save for everyone", "保存并公开"]
button.remove_strategy: ["Remove", "删除"]
confirm.remove_strategy:
  - "Its recipe, figures and kept files are deleted, and its name is free again. Any tracking goes on until you end it."
  - "其配方、数字和保留的文件将被删除，名称可重新使用。已有的跟踪会继续，直到你将其结束。"

strategy.saved:
  - "Saved as `{name}`. Everyone who uses this bot can see it, and use that name as a run's."
  - "已保存为 `{name}`。所有使用本机器人的人都能看到它，并可像运行的名称一样使用该名称。"
strategy.row:
  - "`{name}` ({run}) · saved by {owner} on {saved_on}, after {tries}: {verdict} Top {top_n}, {dates}: alpha {alpha} a year, net return {net_return}, net Sharpe {sharpe}, drawdown {drawdown}"
  - "`{name}`（{run}）· 由 {owner} 于 {saved_on} 保存，当时有 {tries}：{verdict} Top {top_n}，{dates}：年化 Alpha {alpha}，净收益 {net_return}，净夏普 {sharpe}，回撤 {drawdown}"
strategy.holdout: ["holdout {dates}", "留出期 {dates}"]
strategy.none: ["No strategy is saved. `/axonx save NAME ID` saves one.", "还没有保存的策略。可用 `/axonx save NAME ID` 保存。"]
strategy.no_match: ["No strategy has such a name. `/axonx strategies` lists them.", "没有这个名称的策略。可用 `/axonx strategies` 查看列表。"]
strategy.list_hint:
  - "Verdicts are as they were when saved. `/axonx strategies NAME` shows a recipe, or searches for part of a name."
  - "判定为保存时的结果。`/axonx strategies NAME` 可查看配方，或按名称的一部分搜索。"
strategy.cut: ["`/axonx memo` gives the whole recipe.", "完整配方见 `/axonx memo`。"]
strategy.bad_name:
  - "A strategy's name comes first. It has up to 40 letters, digits, dots, hyphens and underscores, starts with a letter or digit, and is not like R41."
  - "策略名称写在前面：最多 40 个字符，可用文字、数字、点、连字符和下划线，以文字或数字开头，且不能形如 R41。"
strategy.by_app: ["Only a person can save a strategy.", "只有真人才能保存策略。"]
strategy.taken:
  - "The name {name} is taken. Choose another, or have its owner remove it with /axonx strategies {name}."
  - "名称 {name} 已被占用。请换一个，或请其所有者通过 /axonx strategies {name} 删除。"
strategy.namesake: ["{name} is already the task_name of {run}. Choose another name.", "{name} 已是 {run} 的 task_name，请换一个名称。"]
strategy.other_size:
  - "That run is already saved as {name}, with Top {top_n}. To save another size, reproduce it and save the new run."
  - "该运行已以 Top {top_n} 保存为 {name}。要保存其他规模，请先复现，再保存新的运行。"
strategy.private:
  - "{run} comes from a private place. Saved as `{name}`, its recipe, its figures and who asked for and approved it are shown to everyone who uses this bot, and they can run it on its attached files."
  - "{run} 来自私密会话。保存为 `{name}` 后，其配方、数字以及申请人和批准人将对所有使用本机器人的人可见，他们也可以用其附件运行它。"
strategy.unseen:
  - "I cannot confirm that you can see where {run} was asked for, so it is not saved. Whoever asked for it can save it."
  - "无法确认你能看到 {run} 的申请位置，因此未保存。申请它的人可以保存。"
strategy.lost_source:
  - "The lineage is not known: {task_id} read {source}, which was deleted or replaced before I saw it."
  - "链路不完整：{task_id} 读取的 {source} 在我看到之前已被删除或替换。"
strategy.lacks_inputs:
  - "⚠️ It cannot be reproduced or tracked, because I keep no secret or host path, and these inputs held one: {names}"
  - "⚠️ 无法复现或跟踪：我不保存密钥或主机路径，而这些参数含有此类内容：{names}"
strategy.lacks_files:
  - "⚠️ It cannot be reproduced, because these attachments are no longer kept: {names}"
  - "⚠️ 无法复现：这些附件已不再保留：{names}"
strategy.not_yours: ["Only the owner of {name} or an approver can remove it.", "只有 {name} 的所有者或审批人可以删除它。"]
strategy.gone: ["That strategy has already been removed.", "该策略已被删除。"]
strategy.removed: ["`{name}` is removed. Its runs stay in AxonX.", "`{name}` 已删除，其运行仍保留在 AxonX 中。"]
strategy.cannot_run: ["{name} cannot be run again, so nothing was proposed.", "{name} 无法再次运行，因此未提交申请。"]
strategy.withheld: ["I did not keep {inputs}, which held a secret or a host's path.", "{inputs} 含有密钥或主机路径，未予保存。"]
strategy.no_file: ["The file {file} is missing from the workspace on {machine}.", "{machine} 的工作区中缺少文件 {file}。"]

overlap.saved: ["This run is saved as `{name}`.", "该运行已保存为 `{name}`。"]
overlap.same:
  - "⚠️ *Much the same idea as the saved strategy* `{name}`: their daily alphas have a correlation of {value} over {days:,} days."
  - "⚠️ *与已保存的策略大同小异*：与 `{name}` 的日 Alpha 在 {days:,} 天内相关系数为 {value}。"
overlap.nearest:
  - "The nearest saved strategy is `{name}`: their daily alphas have a correlation of {value} over {days:,} days."
  - "最接近的已保存策略是 `{name}`：日 Alpha 在 {days:,} 天内相关系数为 {value}。"
overlap.unknown:
  - "No saved strategy has an alpha on {days} of these days, so their overlap is not known."
  - "没有已保存的策略在这些交易日中的 {days} 天上有 Alpha，因此无法得知重合程度。"

reproduced.title: ["Reproduce {name}", "复现 {name}"]
reproduced.identical:
  - "✅ The result is *identical* to `{name}`: Top {top_n} has the same returns and turnover on all {days:,} days."
  - "✅ 结果与 `{name}` *完全一致*：Top {top_n} 在全部 {days:,} 天的收益和换手率都相同。"
reproduced.differs:
  - "⚠️ The result *differs* from `{name}`, first on {first}. Top {top_n} differs on {count:,} of {days:,} days."
  - "⚠️ 结果与 `{name}` *不同*，最早出现在 {first}。Top {top_n} 在 {days:,} 天中有 {count:,} 天不同。"
reproduced.same_figures: ["The differences are too small to show in the figures.", "差异太小，未体现在各项数字中。"]
reproduced.later_days:
  - "The data has grown by {count:day|days} after {end}. Only the report below includes them."
  - "数据在 {end} 之后增加了 {count} 天，只有下方的报告包含这些交易日。"
reproduced.other_inputs: ["Inputs that differ: {changes}", "不同的参数：{changes}"]
reproduced.other_data: ["The data has changed, as these hashes show: {names}", "数据已变化，这些哈希值不同：{names}"]
reproduced.same_outputs:
  - "✅ The outputs are *identical* to those of `{name}`. The files that it wrote were not compared."
  - "✅ 输出与 `{name}` *完全一致*。未比较其写出的文件。"
reproduced.other_outputs: ["⚠️ The outputs *differ* from those of `{name}`: {changes}", "⚠️ 输出与 `{name}` *不同*：{changes}"]
reproduced.no_outputs: ["`{name}` has no outputs that I could compare.", "`{name}` 没有可供比较的输出。"]
reproduced.unfinished: ["⚠️ {name} was not reproduced, since the last Task did not succeed.", "⚠️ 最后一个任务未成功，因此未能复现 {name}。"]
reproduced.unread: ["⚠️ I could not compare the result with {name}: {reason}", "⚠️ 未能将结果与 {name} 比较：{reason}"]

track.title: ["Track {name}", "跟踪 {name}"]
track.unavailable: ["This bot has no schedules, so it cannot track a strategy.", "本机器人没有定时功能，因此无法跟踪策略。"]
track.not_saved:
  - "Save {name} as a strategy first, since tracking counts only the days after it was saved."
  - "请先将 {name} 保存为策略，因为跟踪只计算保存之后的交易日。"
track.attached:
  - "{name} reads the attachment {files}, which never gets new days, so nothing was proposed. To track it, run it on a file in AxonX's workspace that is kept up to date, or on Tushare's data, and save that run."
  - "{name} 读取的是附件 {files}，不会有新的交易日，因此未提交申请。要跟踪它，请改用 AxonX 工作区中持续更新的文件或 Tushare 数据运行，并保存那次运行。"
track.no_size:
  - "{task} has no input top_ns, so I could not make it track Top {top_n}. Save its backtest in its place."
  - "{task} 没有 top_ns 参数，无法让它跟踪 Top {top_n}。请改为保存其中的回测。"
track.fresh_files:
  - "The saved data ends on {end}. Tracking reads {files} afresh each time, but something else must add the new days there."
  - "已保存的数据截至 {end}。跟踪每次都会重新读取 {files}，但新的交易日需要由其他途径写入。"
track.fresh_data:
  - "The saved data ends on {end}. Tracking has figures only if the recipe's Tasks find newer days."
  - "已保存的数据截至 {end}。只有配方中的任务读到更新的交易日，跟踪才会有数字。"

memo.title: ["Strategy memo: {name}", "策略备忘录：{name}"]
memo.byline: ["Written on {date} by axonx-bot. Code computed the verdict and every figure.", "由 axonx-bot 于 {date} 生成。判定和所有数字均由代码计算。"]
memo.verdict: ["Verdict", "判定"]
memo.tries: ["Tries", "尝试次数"]
memo.tries_text:
  - "Alpha is the return after costs that the benchmark does not explain. The best of many tries shows some by luck, so the bar rises with each distinct strategy and portfolio size that the desk has backtested on these dates. A result is *supported* if the one-sided p-value of its alpha, times those tries, is under 0.05. Later tries can change the verdict."
  - "Alpha 是扣除成本后、基准无法解释的收益。多次尝试中最好的一次会凭运气显出 Alpha，因此团队在这些日期上每回测一个不同的策略或组合规模，门槛就提高一些。若 Alpha 的单侧 p 值乘以尝试次数后低于 0.05，结果即为*成立*。之后的尝试可能改变判定。"
memo.figures: ["Figures", "数字"]
memo.searched:
  - "⚠️ These figures include the days before {start}, on which a search chose this strategy, so they flatter it."
  - "⚠️ 这些数字包含 {start} 之前的交易日；策略正是在那些日期上搜索选出的，因此数字偏乐观。"
memo.alpha_chart: ["A chart of the summed alpha, against what the verdict requires", "累计 Alpha 与判定门槛的对比图"]
memo.equity_chart: ["A chart of the portfolio's value, its benchmark and its drawdown", "组合净值、基准与回撤图"]
memo.recipe: ["Recipe", "配方"]
memo.input: ["Input", "参数"]
memo.data: ["Data", "数据"]
memo.file: ["Source", "来源"]
memo.hash: ["Hash", "哈希值"]
memo.approvals: ["Approvers", "批准人"]
memo.task: ["Task", "任务"]
memo.asked_by: ["Asked for by", "申请人"]
memo.approved_by: ["Approved by", "批准人"]
memo.unknown: ["Not on record", "无记录"]
memo.unknown_text: ["A Task that is not on record was started outside the bot, or in a private place.", "无记录的任务是在机器人之外或私密会话中启动的。"]
memo.limits: ["Limits", "局限"]
memo.limits_text:
  - |-
    *This is a backtest.* It assumes that each trade fills at the quoted price for the stated costs, however large it is.
    *Survivorship.* If the data lacks stocks that were delisted, the figures are too good.
    *Uncounted tries.* Those made outside AxonX or inside one Task are unknown, and so is what the author knew of history.
    *Leaks.* Only a gross use of future data is detected.
    *Other risks.* A tilt to small stocks, or a loss too rare to be in the data, shows as alpha.
    *The recipe has no code.* A Task whose code changes, or a file that has no hash above, may give another result.
  - |-
    *这是回测*。它假定每笔交易无论规模多大，都按报价和所列成本成交。
    *幸存者偏差*。若数据缺少已退市的股票，数字会偏好。
    *未计入的尝试*。在 AxonX 之外或单个任务内部进行的尝试无从得知，作者对历史的了解也是如此。
    *数据泄漏*。只能发现明显使用未来数据的情况。
    *其他风险*。偏向小盘股，或数据中未出现的罕见损失，都会表现为 Alpha。
    *配方不含代码*。若任务的代码改变，或文件在上文中没有哈希值，结果可能不同。
