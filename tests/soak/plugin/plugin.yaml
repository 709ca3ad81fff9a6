tasks:
  tally: soak_plugin:Tally
