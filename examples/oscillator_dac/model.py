from chaosrtl.golden import Format, requantise


def dac(sample):
    return requantise(sample, 30, Format.parse("Q2.14")) + 0x8000
