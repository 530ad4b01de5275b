import numpy as np

MEMORY_BASE = 0x43C1_2400
MEMORY_END = 0x9A57_6C00
DOORBELL = 0xE00F_F13C


def decoder(address):
    in_memory = (address >= MEMORY_BASE) & (address < MEMORY_END)
    return np.select([in_memory, address == DOORBELL], [1, 2], 0)
