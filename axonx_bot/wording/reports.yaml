# Backtests
report.title: ["Backtest `{task_id}`", "回测 `{task_id}`"]
report.incomplete:
  - "⚠️ The market data was incomplete, so treat these figures with care."
  - "⚠️ 行情数据不完整，请谨慎看待这些数字。"
report.measure: ["Measure", "指标"]
report.value: ["Value", "数值"]
report.window: ["Window", "区间"]
report.days: ["{start} to {end}, {days} days", "{start} 至 {end}，{days} 天"]
report.top_n: ["Top N", "Top N"]
report.net_return: ["Net return", "净收益"]
report.annual_return: ["Net return, annualised", "年化净收益"]
report.volatility: ["Net volatility, annualised", "年化净波动率"]
report.max_drawdown: ["Net maximum drawdown", "净值最大回撤"]
report.net_sharpe: ["Net Sharpe (computed by the bot)", "净夏普比率（由机器人计算）"]
report.gross_sharpe: ["Gross Sharpe (before costs)", "毛夏普比率（未扣费用）"]
report.turnover: ["Daily turnover, two-way", "日均双边换手率"]
report.failed: ["I could not make the report. Ask me to try again.", "未能生成回测报告。可以让我再试一次。"]
chart.title: ["{task_id}, Top {top_n}", "{task_id}，Top {top_n}"]
chart.equity: ["Net value", "净值"]
chart.benchmark: ["Benchmark ({name})", "基准（{name}）"]
chart.drawdown: ["Drawdown", "回撤"]
