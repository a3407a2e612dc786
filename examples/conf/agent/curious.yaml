# Returns to the arms that it has left alone.
_target_: my_parts.Curious
gain: 0.2
bonus: 0.1
