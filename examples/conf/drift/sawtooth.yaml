# A slow climb and a sudden drop.
_target_: my_parts.Sawtooth
period: 400
amplitude: 1.0
