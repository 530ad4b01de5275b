import zlib


def crc(x):
    return zlib.crc32(bytes(x.tolist()))
