tasks:
  slow: axonx_bot.sandbox.plugin.slow:Slow
  train: axonx_bot.sandbox.plugin.train:Train
  stock_backtest: axonx_bot.sandbox.plugin.stock_backtest:StockBacktest
  build_dataset: axonx_bot.sandbox.plugin.dataset:BuildDataset
  analyze_factors: axonx_bot.sandbox.plugin.factors:AnalyzeFactors
  fit_model: axonx_bot.sandbox.plugin.ridge:FitModel
  predict_returns: axonx_bot.sandbox.plugin.prediction:PredictReturns
  backtest_model: axonx_bot.sandbox.plugin.chain:BacktestModel
  research_chain: axonx_bot.sandbox.plugin.chain:ResearchChain
