step.judge_backtest: ["Judging the backtest", "正在判定回测"]
help.judge: ["`/axonx judge ID` says whether a backtest's alpha is more than luck", "`/axonx judge ID` 判定回测的 Alpha 是否超出运气"]
button.judge: ["Judge", "判定"]

verdict.title: ["Verdict on `{task_id}` · Top {top_n} · {window}", "对 `{task_id}` 的判定 · Top {top_n} · {window}"]
judged.supported: ["✅ *Supported.*", "✅ *成立*（supported）。"]
judged.unproven: ["❔ *Unproven.*", "❔ *未证实*（unproven）。"]
judged.suspect: ["🚩 *Suspect.*", "🚩 *可疑*（suspect）。"]
judged.cannot_judge: ["➖ *Cannot judge.*", "➖ *无法判定*（cannot_judge）。"]
verdict.one_try: ["1 try", "1 次尝试"]
verdict.tries: ["{count:,} tries", "{count:,} 次尝试"]

because.beats_luck:
  - "Alpha of {alpha} a year has t = {t}, above the {required} needed after {tries}."
  - "年化 Alpha 为 {alpha}，t = {t}，高于 {tries}所要求的 {required}。"
because.within_luck:
  - "Alpha of {alpha} a year could be luck: t = {t}, below the {required} needed after {tries}."
  - "年化 Alpha {alpha} 可能只是运气：t = {t}，低于 {tries}所要求的 {required}。"
because.no_alpha:
  - "There is no alpha after costs: {alpha} a year, with t = {t} where +{required} is needed after {tries}."
  - "扣除成本后没有 Alpha：年化 {alpha}，t = {t}，而 {tries}要求 +{required}。"
because.searched:
  - "Alpha of {alpha} a year has t = {t}, but a study searched these very days for a strategy that moves with this one, and no other days pass alone after {tries}. Go by a study's holdout, or wait for new data."
  - "年化 Alpha 为 {alpha}，t = {t}，但已有研究在这些日期上搜索过与之相关的策略，而其余日期单独达不到 {tries}的要求。请以研究的留出期为准，或等待新数据。"
because.beyond_search:
  - "Alpha of {alpha} a year has t = {t}, above the {required} needed after {tries}. A study searched some of these days for a strategy that moves with this one, which flatters the figures, but the other days pass alone."
  - "年化 Alpha 为 {alpha}，t = {t}，高于 {tries}所要求的 {required}。已有研究在其中部分日期上搜索过与之相关的策略，数字因此偏高，但其余日期单独也能通过。"
because.rank_ic:
  - "A mean RankIC of {figure:.2f} is too strong to be true. Check whether the signal has seen the future."
  - "RankIC 均值 {figure:.2f} 强得不真实。请检查信号是否用到了未来数据。"
because.information_ratio:
  - "A net information ratio of {figure:.1f} is too good to be true. Check whether the signal has seen the future."
  - "净信息比率 {figure:.1f} 好得不真实。请检查信号是否用到了未来数据。"
because.sharpe:
  - "A net return of {figure:.1f} times its volatility is too good to be true. Check whether the signal has seen the future."
  - "净收益是波动率的 {figure:.1f} 倍，好得不真实。请检查信号是否用到了未来数据。"
because.no_benchmark:
  - "There is no true benchmark: alpha needs one with a return on {coverage:.0%} of the days."
  - "没有真正的基准：计算 Alpha 需要基准在 {coverage:.0%} 的交易日上有收益。"
because.few_days: ["There are too few days: {figure}, where {days} are needed.", "交易日太少：只有 {figure} 天，至少需要 {days} 天。"]
because.no_variance:
  - "There is no variance to measure alpha by: the benchmark never moves, or the portfolio has no moves of its own."
  - "没有可用于衡量 Alpha 的方差：基准从不波动，或组合没有自身的波动。"

verdict.winner: ["The best, {name}:", "第一名 {name}："]
verdict.more_suspects: ["🚩 And {count:,} more like that.", "🚩 另有 {count:,} 个同样可疑。"]
verdict.unchecked: ["I could not check {count:,} for results that are too good to be true.", "有 {count:,} 个未能检查其结果是否好得不真实。"]
verdict.on_holdout:
  - "This is on the holdout alone, from {start}, where each study that opened those dates is one try."
  - "此判定只针对 {start} 起的留出期；每个开启过这段日期的研究算一次尝试。"
verdict.on_seen_holdout:
  - "This is on the holdout alone, from {start}. The same strategy had been backtested there before, so the test was not blind, and every try on those dates counts."
  - "此判定只针对 {start} 起的留出期。同一策略此前已在这段日期上回测过，因此这不是盲测，该期间的所有尝试都计算在内。"
verdict.row_openings: ["Studies that have opened these dates", "开启过这段日期的研究数"]
verdict.free: ["⚠️ This run paid no costs.", "⚠️ 该运行未计任何成本。"]
verdict.behind:
  - "*There may be more tries, which would raise the bar:* I could not read all the runs on {machines}."
  - "*实际尝试可能更多，门槛也会更高*：未能读完 {machines} 上的运行记录。"
verdict.unread:
  - "*There may be more tries:* backtests whose dates and Top Ns I could not read count as one each ({count:,})."
  - "*实际尝试可能更多*：有 {count:,} 个回测读不到日期和 Top N，各按一次计。"
verdict.changed:
  - "*There may be more tries:* reruns that read another signal from the same inputs are not counted ({count:,})."
  - "*实际尝试可能更多*：有 {count:,} 次重跑的参数相同但信号不同，未计入。"
verdict.partial:
  - "Tries on under half of these dates, which are not counted: {count:,}."
  - "另有 {count:,} 次尝试覆盖的日期不足一半，未计入。"
verdict.needs_alpha: ["It would need an alpha of {alpha} a year on these days.", "在这些交易日上，年化 Alpha 需达到 {alpha}。"]
verdict.needs_alpha_or_years:
  - "It would need {alpha} a year on these days, or this alpha for {years:g} years in all with no more tries."
  - "需要在这些交易日上达到年化 {alpha}，或在不再尝试的前提下让现有 Alpha 总共保持 {years:g} 年。"
verdict.by_year: ["Alpha by year: {years}", "各年 Alpha：{years}"]
verdict.already_posted: ["That verdict is already in this thread, and has not changed.", "该判定已在本话题中，且没有变化。"]

verdict.row_alpha: ["Net alpha a year, against {name}", "年化净 Alpha（相对 {name}）"]
verdict.row_t: ["Its t-value", "t 值"]
verdict.row_tries: ["Tries on these dates (each Top N is one)", "同期的尝试次数（每个 Top N 算一次）"]
verdict.row_required: ["The t-value that they demand", "所要求的 t 值"]
verdict.row_beta: ["Beta", "Beta"]
verdict.row_ratio: ["Net information ratio", "净信息比率"]
verdict.row_without_best: ["Alpha without its {count} best days", "剔除最好 {count} 天后的 Alpha"]
verdict.row_cost: ["Cost each way at which alpha is gone", "使 Alpha 归零的单边成本"]
verdict.cost: ["{cost} (paid {paid} on average)", "{cost}（平均实付 {paid}）"]
verdict.cost_none: ["No alpha even at no cost", "零成本也没有 Alpha"]
verdict.cost_unknown: ["Costs or turnover unknown", "成本或换手率未知"]
verdict.chart_alpha: ["Net alpha, summed (%)", "累计净 Alpha（%）"]
verdict.chart_required: ["Must end above this (tries: {count})", "终点须高于此线（{count} 次尝试）"]
verdict.run_gone: ["That run has been deleted or replaced, so it cannot be judged.", "该运行已被删除或替换，无法判定。"]
