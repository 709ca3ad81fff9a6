tasks:
  tally: soak_plugin:Tally
  part: soak_plugin:Part
