def resonator(x, state):
    y1, y2 = state.get("past", (0, 0))
    outputs = []
    for sample in x.tolist():
        feedback = 22707 * y1 - 15735 * y2
        y1, y2 = sample + (feedback >> 14), y1
        outputs.append(y1)
    state["past"] = y1, y2
    return outputs
