def packer(x):
    return x[0::4] | x[1::4] << 8 | x[2::4] << 16 | x[3::4] << 24
