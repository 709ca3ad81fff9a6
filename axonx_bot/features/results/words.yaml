command.used: ["{user} used {job} on {task}", "{user} 对 {task} 使用了 {job}"]

step.post_backtest_report: ["Drawing the backtest report", "正在绘制回测报告"]
# Questions about results
step.query_tables: ["Querying a Task's tables", "正在查询任务的数据表"]
step.find_runs: ["Looking for runs", "正在查找运行记录"]
step.post_report: ["Drawing the report", "正在绘制报告"]
step.compare_backtests: ["Comparing the backtests", "正在对比回测"]

query.all: ["Query result. Rows: {total:,}.", "查询结果，共 {total:,} 行。"]
query.first: ["Query result: the first {shown:,} of {total:,} rows.", "查询结果：共 {total:,} 行，仅显示前 {shown:,} 行。"]
query.first_of_more:
  - "Query result: the first {shown:,} of over {total:,} rows."
  - "查询结果：超过 {total:,} 行，仅显示前 {shown:,} 行。"
query.sql: ["The query for that result:", "该结果所用的查询："]
query.zone: ["{column} is local time in {zone}", "{column} 是 {zone} 的当地时间"]
query.columns: ["Only the first {shown} of {total} columns fit.", "共 {total} 列，仅显示前 {shown} 列。"]

prices.title: ["Prices `{task_id}`", "行情 `{task_id}`"]
prices.size:
  - "{stocks:stock|stocks} ({symbols}) over {days:,} days, {start} to {end}."
  - "{stocks} 只股票（{symbols}），{days:,} 个交易日，{start} 至 {end}。"
prices.fields: ["Fields for formulas: {fields}", "公式可用的字段：{fields}"]
prices.no_gaps: ["No gaps.", "没有缺口。"]
prices.gaps:
  - "Gaps: {gaps:day|days} in {stocks_with_gaps:stock|stocks}, treated as suspensions."
  - "缺口：{stocks_with_gaps} 只股票共 {gaps} 天，按停牌处理。"
prices.listings:
  - "Listed late: {late_listings:,}. Delisted: {delistings:,}."
  - "中途上市 {late_listings:,} 只，退市 {delistings:,} 只。"
prices.adjusted: ["Prices are adjusted from each stock's first day on.", "价格已从每只股票的首日起后复权。"]
prices.as_given: ["Prices are taken as already adjusted.", "价格视为已复权。"]
prices.no_jumps: ["No move looks like a split.", "没有疑似拆股的跳变。"]
prices.limits:
  - "{limit_ups:limit-up|limit-ups} cannot be bought, and {limit_downs:limit-down|limit-downs} cannot be sold."
  - "{limit_ups} 次涨停不可买入，{limit_downs} 次跌停不可卖出。"
prices.no_price: ["Left out {count:row|rows} with no close.", "略去了 {count} 行没有收盘价的数据。"]
prices.no_trade:
  - "Left out {count:row|rows} with no volume and an unchanged close."
  - "略去了 {count} 行无成交且收盘价未变的数据。"
prices.repeated: ["Left out {count:repeated row|repeated rows}.", "略去了 {count} 行重复的数据。"]
prices.text: ["Left out {count:row|rows} with only text.", "略去了 {count} 行只有文字的内容。"]
prices.ignored: ["Columns not read as numbers: {columns}", "未作为数值读取的列：{columns}"]
prices.survivors:
  - "⚠️ Every stock lasts to the end. If these are only the survivors, any backtest on them flatters, and its verdict cannot see that."
  - "⚠️ 所有股票都存续到最后一天。如果这些只是幸存者，任何回测都会偏乐观，而判定无法察觉这一点。"
prices.jumps:
  - "⚠️ {count:move is|moves are} as large as a split, the largest first: {largest}. A backtest counts each as a real return, so if any is a split, add an adjusted close or a factor."
  - "⚠️ 有 {count} 处涨跌幅大到可能是拆股，最大的是：{largest}。回测会把它们当作真实收益；若其中确有拆股，请加上复权收盘价或复权因子。"
prices.adjusted_twice:
  - "⚠️ Adjusting added jumps. If the closes were already adjusted, remove the factor's column."
  - "⚠️ 复权后跳变反而更多。如果收盘价已经复权，请删去复权因子一列。"
prices.without_factor:
  - "⚠️ For {quotes_without_factor:quote|quotes} with no adjustment, the stock's last one was kept."
  - "⚠️ 有 {quotes_without_factor} 条行情缺少复权数据，沿用了该股票之前的复权因子。"
prices.without_limits:
  - "⚠️ For {quotes_without_limits:quote|quotes} the price limits are unknown, so a limit-up there can be bought. Tushare has them as `stk_limit`."
  - "⚠️ 有 {quotes_without_limits} 条行情缺少涨跌停价，这些日子的涨停仍可买入。Tushare 的 `stk_limit` 提供涨跌停价。"
prices.not_daily:
  - "⚠️ The dates are about {usual_step_days} days apart. Windows count rows, and yearly figures are wrong unless the backtest's `annualization_days` is the number of rows in a year."
  - "⚠️ 日期间隔约为 {usual_step_days} 天。窗口按行计数；除非把回测的 `annualization_days` 设为每年的行数，否则年化数字有误。"
prices.hole:
  - "⚠️ No stock has a price in the {days:,} days before {end}. A backtest counts that as one day."
  - "⚠️ {end} 之前的 {days:,} 天里没有任何行情，回测会把这段时间当作一天。"

report.title: ["Backtest `{task_id}`", "回测 `{task_id}`"]
report.training: ["Training `{task_id}`", "训练 `{task_id}`"]
report.analysis: ["Factor analysis `{task_id}`", "因子分析 `{task_id}`"]
report.composite: ["Composite `{task_id}`", "组合任务 `{task_id}`"]
report.task: ["Task `{task_id}`", "任务 `{task_id}`"]
report.defaults: ["default inputs", "默认参数"]
report.studio: ["Open {task_id} in Studio", "在 Studio 中打开 {task_id}"]
report.failed: ["I could not make the report.", "未能生成报告。"]
report.measure: ["Measure", "指标"]
report.value: ["Value", "数值"]
report.some_rows: ["The table has {shown} of the {total}.", "共 {total} 项，表中列出 {shown} 项。"]
report.some_metrics: ["The table has {shown} of the {total} metrics.", "共 {total} 个指标，表中列出 {shown} 个。"]
report.incomplete:
  - "⚠️ The market data was incomplete, so treat these figures with care."
  - "⚠️ 行情数据不完整，请谨慎看待这些数字。"
report.blank_days: ["⚠️ Days with no net return are left out.", "⚠️ 没有净收益的交易日未计入。"]
report.no_benchmark:
  - "⚠️ There is no benchmark, so the return may be only the market's."
  - "⚠️ 没有基准，收益可能只是来自市场本身。"
report.partial_benchmark:
  - "⚠️ The benchmark has a return on only {known:,} of {days:,} days, so it gets no figure, and the return may be only the market's. AxonX computes it only for the day after a signal."
  - "⚠️ 基准在 {days:,} 天中只有 {known:,} 天有收益，因此不给出基准数字，收益可能只是来自市场本身。AxonX 只为信号的次日计算基准。"
report.benchmark_gaps:
  - "⚠️ The benchmark has a return on {known:,} of {days:,} days. Its figures and the excess cover only those days."
  - "⚠️ 基准在 {days:,} 天中有 {known:,} 天有收益。基准的数字和超额收益只计这些交易日。"
report.other_benchmarks: ["`benchmark=` chooses another benchmark: {names}", "可用 `benchmark=` 选择其他基准：{names}"]
report.short:
  - "⚠️ Fewer than {least} days give no Sharpe ratio and no annualised figure."
  - "⚠️ 不足 {least} 天，不给出夏普比率和年化数字。"
report.steady: ["⚠️ The returns hardly vary, so there is no Sharpe ratio.", "⚠️ 收益几乎没有波动，因此不给出夏普比率。"]
report.old_data:
  - "⚠️ The data ends on {end}, {age:,} days before this scheduled run, so these figures are not current."
  - "⚠️ 数据截至 {end}，比这次定时运行早 {age:,} 天，因此这些数字不是最新的。"
report.signals_end:
  - "⚠️ The signals stop on {end}. The last {after:,} of {days:,} days have none and dilute every figure; `as_of_date` ends a backtest sooner."
  - "⚠️ 信号止于 {end}。{days:,} 天中的最后 {after:,} 天没有信号，稀释了所有数字；可用 `as_of_date` 提前结束回测。"
report.idle:
  - "⚠️ It holds no stock on {idle:,} of {days:,} days, which dilute every figure."
  - "⚠️ {days:,} 天中有 {idle:,} 天空仓，稀释了所有数字。"
report.buys_back:
  - "{share} of the costs come from selling kept stocks when `holding_days` is up, and buying them back that day."
  - "{share} 的费用来自在 `holding_days` 到期时卖出仍要持有的股票，并于当天买回。"
report.may_buy_back:
  - "The costs may include selling kept stocks when `holding_days` is up, and buying them back. I could not read the orders to say how much."
  - "费用可能包含在 `holding_days` 到期时卖出仍要持有的股票再买回。未能读取订单，无法给出比例。"
report.formula: ["Formula {formula} · delay {delay:day|days}", "公式 {formula} · 延迟 {delay} 天"]
report.reviewed_daily: ["holdings reviewed daily", "每天检查持仓"]
report.reviewed: ["holdings reviewed every {days} days", "每 {days} 天检查一次持仓"]
report.heavy:
  - "⚠️ Kept stocks are never rebalanced, and one grew to {weight} of the portfolio, so the result may rest on it."
  - "⚠️ 继续持有的股票不会再平衡，其中一只曾占到组合的 {weight}，结果可能主要取决于它。"
report.survivors:
  - "⚠️ These prices hold no delisted stock up to {end}, which can flatter the result."
  - "⚠️ 截至 {end}，这份行情里没有退市股票，结果可能偏乐观。"
report.no_delay:
  - "⚠️ With `delay` 0 it trades at the close that it has just seen, which nobody can do. Try `delay` 1."
  - "⚠️ `delay` 为 0，即按刚刚看到的收盘价成交，实际无法做到。请试试 `delay` 为 1。"
report.unfilled:
  - "⚠️ The first {days} days were traded before the formula's longest window had filled. A later `start_date` leaves them out."
  - "⚠️ 最初 {days} 个交易日里，公式的最长窗口尚未填满就已开始交易。推迟 `start_date` 即可排除。"
report.ties:
  - "⚠️ On {share} of the days, stocks tied for the last place in the Top N, and their symbols' order chose among them."
  - "⚠️ 在 {share} 的交易日里，Top N 的最后一个名额出现同分，只能按股票代码的顺序取舍。"
report.delisted:
  - "⚠️ The quotes of {count:holding|holdings} ended for good. Each became cash at its last price, which flatters a failed company."
  - "⚠️ 有 {count} 笔持仓此后再无行情，已按最后价格转为现金。若公司是破产退市，收益会被高估。"
report.window: ["Window", "区间"]
report.days: ["{start} to {end}, {days} days", "{start} 至 {end}，{days} 天"]
report.universe: ["Universe", "股票池"]
report.all_imported: ["All imported stocks", "导入的全部股票"]
report.top_n: ["Top N", "Top N"]
report.costs: ["Costs", "费率"]
report.rates: ["{buy} to buy, {sell} to sell", "买入 {buy}，卖出 {sell}"]
report.net_return: ["Net return", "净收益"]
report.benchmark_return: ["Benchmark return ({name})", "基准收益（{name}）"]
report.net_excess: ["Net excess over the benchmark", "相对基准的净超额收益"]
report.annual_excess: ["Net excess, annualised", "年化净超额收益"]
report.annual_return: ["Net return, annualised", "年化净收益"]
report.volatility: ["Net volatility, annualised", "年化净波动率"]
report.max_drawdown: ["Net maximum drawdown", "净值最大回撤"]
report.benchmark_drawdown: ["Benchmark maximum drawdown", "基准最大回撤"]
report.net_sharpe: ["Net Sharpe, over {rate} risk-free", "净夏普比率（无风险利率 {rate}）"]
report.gross_sharpe: ["Gross Sharpe (before costs)", "毛夏普比率（未扣费用）"]
report.rank_ic: ["RankIC, daily mean", "RankIC 日均值"]
report.turnover: ["Daily turnover, two-way", "日均双边换手率"]
report.model: ["Model", "模型"]
report.train_rows: ["Training rows", "训练样本数"]
report.some_curves: ["The chart has {shown} of the {total} curves.", "共 {total} 条曲线，图中画出 {shown} 条。"]
report.top_features: ["Top features by gain: {shown} of {total}", "按增益排序的特征：共 {total} 个，列出 {shown} 个"]
report.feature: ["Feature", "特征"]
report.gain: ["Gain", "增益"]
report.share: ["Share of all gain", "增益占比"]
report.no_features: ["It published no feature importance.", "该任务没有提供特征重要性。"]
report.features_unread: ["I could not read its `feature_importance.csv`.", "无法读取它的 `feature_importance.csv`。"]
report.top_factors:
  - "Top factors by the size of {metric}, whatever its sign: {shown} of {total}"
  - "按 {metric} 的绝对值排序的因子：共 {total} 个，列出 {shown} 个"
report.factor: ["Factor", "因子"]
report.child: ["Child Task", "子任务"]
report.state: ["State", "状态"]
report.error: ["Error", "错误"]
report.no_last: ["Its last report is missing: {reason}", "缺少它的最后一份报告：{reason}"]
report.output: ["Output", "输出"]
report.no_outputs: ["It has no outputs.", "该任务没有输出。"]
late.promised:
  - "I could not read the results yet: {error}. I will keep trying for a day, and post them here."
  - "暂时未能读取结果：{error}。我会在一天内持续重试，并把结果发在这里。"
late.posted: ["Here are the results that I could not read earlier.", "这是之前未能读取的结果。"]
late.nothing: ["I can read from AxonX again, but have no report to post.", "已能重新读取 AxonX，但没有可发布的报告。"]
late.given_up: ["I have stopped trying to post the results.", "我已停止尝试发布结果。"]
late.not_owed: ["Those results are no longer waiting. See below in the thread.", "这些结果已不在等待中，请查看本话题下方。"]
late.being_tried: ["I am already trying again.", "我已经在重试了。"]
button.report_again: ["Try again", "重试"]
report.no_result: ["I could not read the results: {error}", "未能读取结果：{error}"]

noreport.unfinished: ["{task_id} has no report, because it has not succeeded: {state}", "{task_id} 尚未成功，因此没有报告：{state}"]
noreport.not_backtest: ["{task_id} has no backtest results.", "{task_id} 没有回测结果。"]
noreport.no_sizes: ["{task_id} evaluated no Top N portfolio.", "{task_id} 没有评估任何 Top N 组合。"]
noreport.size: ["{task_id} has no Top {top_n}. It has Top {sizes}.", "{task_id} 没有 Top {top_n}，只有 Top {sizes}。"]
noreport.empty: ["{task_id} has no day with a net return.", "{task_id} 没有任何带净收益的交易日。"]
noreport.dates: ["The results of {task_id} have a trade_date that is not a date.", "{task_id} 的结果中有不是日期的 trade_date。"]
noreport.refused: ["AxonX could not read the results: {error}", "AxonX 无法读取结果：{error}"]
noreport.count: ["A comparison takes 2 to {most} different runs, not {count}.", "对比需要 2 到 {most} 个不同的运行，现在是 {count} 个。"]
noreport.few_succeeded:
  - "A comparison needs two runs that succeeded, and these have not: {task_ids}"
  - "对比需要两个已成功的运行，而这些尚未成功：{task_ids}"
noreport.benchmark: ["{task_id} has no such benchmark. It has: {names}.", "{task_id} 没有这个基准，只有：{names}。"]
noreport.no_benchmarks: ["{task_id} has no benchmark to choose.", "{task_id} 没有可选的基准。"]
noreport.rank_by: ["rank_by must be one of: {choices}.", "rank_by 只能是：{choices}。"]
noreport.no_ranking: ["None of these backtests has a {rank_by} to rank by.", "这些回测都没有可用于排序的 {rank_by}。"]
noreport.top_n: ["top_n must be a whole number, such as 10.", "top_n 必须是整数，例如 10。"]
noreport.options: ["This command takes only these keys: {options}.", "这条命令只接受这些参数：{options}。"]
noreport.one_id: ["A report takes one Task ID. For several, use /axonx compare.", "报告只接受一个任务 ID。多个任务请用 /axonx compare。"]

compare.title: ["{runs} runs of {tasks}, ranked by: {measure}", "{tasks} 的 {runs} 个运行，按{measure}排序"]
compare.metrics: ["{runs} runs of {tasks}", "{tasks} 的 {runs} 个运行"]
compare.run: ["Run", "运行"]
compare.at_costs: ["costs {rates}", "费率：{rates}"]
compare.benchmark:
  - "benchmark {name} {benchmark_return}, Sharpe {benchmark_sharpe}, drawdown {benchmark_drawdown}"
  - "基准 {name} {benchmark_return}，夏普比率 {benchmark_sharpe}，最大回撤 {benchmark_drawdown}"
compare.benchmark_name: ["benchmark {name}", "基准 {name}"]
compare.dates: ["{start} to {end}", "{start} 至 {end}"]
compare.unranked:
  - "{runs} runs of {tasks}, each on its own dates. They are not ranked, because their windows differ."
  - "{tasks} 的 {runs} 个运行，各按自己的区间计算。区间不同，因此不排名。"
compare.sensitivity:
  - "{runs} runs of {tasks} that differ only in their costs. This shows how much costs matter, and has no winner."
  - "{tasks} 的 {runs} 个运行只有费率不同。这是费率的敏感性分析，没有优胜者。"
compare.other_dates: ["⚠️ Shown on their own dates and not ranked, because their windows differ: {names}", "⚠️ 以下运行的区间不同，按各自的区间列出，不参与排名：{names}"]
compare.other_costs: ["Not ranked, because each is another run here at a lower cost: {names}", "以下运行只是把另一运行的费率调低，不参与排名：{names}"]
compare.some_rows: ["The table has the first {shown} of the {total} runs, and the CSV file has all.", "共 {total} 个运行，表中列出前 {shown} 个，全部见 CSV 文件。"]
compare.more_cautions: ["⚠️ These have more cautions in their own reports: {names}", "⚠️ 以下运行在各自的报告中还有其他提示：{names}"]
compare.tied: ["⚠️ These share first place, with the same returns: {names}", "⚠️ 以下运行的收益完全相同，并列第一：{names}"]
compare.windows: ["⚠️ The windows differ, so only the window that all share is counted. A day that one run lacks is compounded into the next.", "⚠️ 区间不同，因此只计算共同的区间。某个运行缺少的交易日并入下一个交易日复利计算。"]
compare.opening:
  - "The benchmark of {names} starts a day after the others', since nothing was held until the first day's close."
  - "{names} 在第一天收盘时才建仓，因此其基准不含当天，其他运行的基准则包含当天。"
compare.costs: ["⚠️ The costs differ.", "⚠️ 费率不同。"]
compare.universes: ["⚠️ The universes differ.", "⚠️ 股票池不同。"]
compare.sources: ["⚠️ The sources of the predictions or prices differ.", "⚠️ 预测或行情的来源不同。"]
compare.benchmarks:
  - "⚠️ The benchmarks differ. Each excess is over the run's own, and the one shown is the winner's."
  - "⚠️ 基准不同。各运行的超额收益相对其自身的基准，所示基准属于第一名。"
compare.sizes: ["⚠️ They share no Top N, so each has its own.", "⚠️ 没有共同的 Top N，各运行使用自己的。"]
compare.years: ["⚠️ The days in a year differ, so all use {year}.", "⚠️ 年化天数不同，因此统一使用 {year}。"]
compare.rates: ["⚠️ The risk-free rates differ, so all use the highest, {rate}.", "⚠️ 无风险利率不同，因此统一使用最高的 {rate}。"]
compare.left_out: ["⚠️ Left out, because they have not succeeded: {names}", "⚠️ 尚未成功，未参与对比：{names}"]
compare.more_inputs: ["These inputs differ too: {names}", "这些参数也不同：{names}"]

figure.net_return: ["Net return", "净收益"]
figure.benchmark_return: ["Benchmark", "基准收益"]
figure.benchmark_sharpe: ["Benchmark Sharpe", "基准夏普比率"]
figure.benchmark_drawdown: ["Benchmark drawdown", "基准最大回撤"]
figure.gross_sharpe: ["Gross Sharpe", "毛夏普比率"]
figure.net_excess: ["Net excess", "净超额收益"]
figure.net_sharpe: ["Net Sharpe", "净夏普比率"]
figure.max_drawdown: ["Max drawdown", "最大回撤"]
figure.rank_ic: ["RankIC", "RankIC"]
figure.annual_return: ["Annualised", "年化收益"]
figure.volatility: ["Volatility", "年化波动率"]
figure.win_rate: ["Win rate", "胜率"]
figure.turnover: ["Turnover", "换手率"]

chart.title: ["{task_id}, Top {top_n}", "{task_id}，Top {top_n}"]
chart.leaders: ["Net value on the shared days: the best {shown} of {total}", "共同交易日上的净值：{total} 个中的前 {shown} 名"]
chart.unranked: ["Net value, each on its own dates: {shown} of {total}", "各自区间上的净值：{total} 个中的 {shown} 个"]
chart.equity: ["Net value", "净值"]
chart.benchmark: ["Benchmark ({name})", "基准（{name}）"]
chart.drawdown: ["Drawdown", "回撤"]

help.report: ["`/axonx report ID` posts its report", "`/axonx report ID` 发出它的报告"]
help.compare: ["`/axonx compare ID ID …` ranks backtests", "`/axonx compare ID ID …` 对比回测并排名"]
