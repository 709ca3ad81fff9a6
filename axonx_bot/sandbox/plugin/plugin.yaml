tasks:
  slow: axonx_bot.sandbox.plugin.slow:Slow
  train: axonx_bot.sandbox.plugin.train:Train
  stock_backtest: axonx_bot.sandbox.plugin.stock_backtest:StockBacktest
