def ramp_checker(x, state):
    expected = state.get("expected", 0)
    streak = state.get("streak", 0)
    outputs = []
    for word in x.tolist():
        streak = min(streak + 1, 255) if word == expected else 0
        expected = (word + 1) % 2**32
        outputs.append(streak)
    state.update(expected=expected, streak=streak)
    return outputs
