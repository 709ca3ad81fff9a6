tasks:
  bulky: bench_plugin:Bulky
