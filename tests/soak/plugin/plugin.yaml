tasks:
  tally: soak_plugin:Tally
  tick: soak_plugin:Tick
  part: soak_plugin:Part
  probe: soak_plugin.probe:Probe
