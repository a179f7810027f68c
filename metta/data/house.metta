; Burglars and earthquakes both set off the alarm, and the neighbour calls when she hears it.
(burglary (stv 0.01 0.9))
(quake (stv 0.02 0.9))
((Implication burglary alarm) (stv 0.94 0.9))
((Implication quake alarm) (stv 0.3 0.9))
((Implication (And (Not burglary) (Not quake)) alarm) (stv 0.001 0.9))
((Implication alarm call) (CTV (stv 0.9 0.8) (stv 0.02 0.8)))
