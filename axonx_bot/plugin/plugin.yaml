tasks:
  import_prices: axonx_bot.plugin.prices.task:ImportPrices
  formula_backtest: axonx_bot.plugin.formula_backtest.task:FormulaBacktest
