tasks:
  import_prices: axonx_bot.plugin.prices.task:ImportPrices
