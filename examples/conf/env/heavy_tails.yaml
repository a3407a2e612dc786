# Arms with Laplace noise.
_target_: my_parts.HeavyTails
arms: 4
scale: 0.5
runs: 200
steps: 1000
