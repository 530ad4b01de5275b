LOUD = 8192
UNITY = 4096
MAX_GAIN = 65532


def agc(x, state):
    gain = state.get("gain", UNITY)
    hang = state.get("hang", False)
    outputs = []
    for sample in x.tolist():
        scaled = (sample * gain) >> 12
        outputs.append(min(max(scaled, -32768), 32767))
        loud = abs(scaled) > LOUD
        if loud:
            gain -= 16
        elif not hang:
            gain = min(gain + 4, MAX_GAIN)
        hang = loud
    state.update(gain=gain, hang=hang)
    return outputs
