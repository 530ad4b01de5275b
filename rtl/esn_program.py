"""Programs for crtl_esn_small: from a fixed-point network to words, and back. The header there has the layout."""

from dataclasses import dataclass, replace

import numpy as np

from ..golden.errors import ChaosError
from ..golden.esn import FixedEsn
from ..golden.formats import Format, index_format
from .row_packing import Packing, pack_rows

_SELECT_DELAY = 3  # words from a row's last term to its lane's input field
_END_DELAY = 3  # from the last readout weight to the end
LATENCY_AFTER_END = 4


@dataclass(frozen=True)
class Core:
    """What is fixed once the core is built. `fixed` gives the formats and the tanh."""

    fixed: FixedEsn
    lanes: int
    group: int
    slots: int
    tanh_latency: int

    @property
    def macs(self) -> int:
        return self.lanes * self.group

    @property
    def fields(self) -> int:
        return self.macs + (2 + (self.fixed.bias is not None)) * self.lanes

    @property
    def readout_delay(self) -> int:
        return 6 + self.tanh_latency

    def width(self, node: str) -> int:
        return self.fixed.format(node).width

    @property
    def slot_bits(self) -> int:
        return index_format(self.slots).width

    @property
    def first_bit(self) -> int:
        return self.width("w_res") + self.slot_bits + index_format(self.lanes).width

    @property
    def valid_bit(self) -> int:
        return self.width("w_in") + self.group.bit_length()

    @property
    def field_format(self) -> Format:
        return Format(max(self.first_bit, self.valid_bit, self.width("w_out"), self.width("leak") - 1) + 1, 0, False)

    def pack(self, network: FixedEsn) -> Packing:
        if network.size > self.lanes * self.slots:
            raise ChaosError(f"the core holds {self.lanes * self.slots} neurons, and the model has {network.size}")
        return pack_rows(np.count_nonzero(network.weights[:-1, 1:], axis=1), self.lanes, self.group, self.slots)

    def last_word(self, packing: Packing) -> int:
        """Late enough for the last neuron, and for the serial product of u and its weight."""
        return max(packing.words - 1 + _SELECT_DELAY + self.readout_delay + _END_DELAY, self.width("in") + 2)

    def _bits(self, node: str, raw: object) -> np.ndarray:
        """From the network's common weight format to the unsigned bits of the node's own."""
        fmt = self.fixed.format(node)
        return (np.asarray(raw).astype(object) >> (self.fixed.weight_format.frac - fmt.frac)) % (1 << fmt.width)

    def _weight(self, node: str, bits: int) -> int:
        fmt = self.fixed.format(node)
        return fmt.wrapped(bits) << (self.fixed.weight_format.frac - fmt.frac)

    def encode(self, network: FixedEsn) -> np.ndarray:
        """[word, field], as Python integers."""
        packing, weights = self.pack(network), network.weights
        words = np.zeros((self.last_word(packing) + 1, self.fields), object)
        bias = np.zeros(len(weights), np.int64) if network.bias is None else network.bias
        places = (packing.lane << self.slot_bits | packing.slot).astype(object) << self.width("w_res")
        for row, (lane, mac, end) in enumerate(np.c_[packing.lane, packing.mac, packing.end].tolist()):
            if len(columns := np.flatnonzero(weights[row, 1:])):
                terms = self._bits("w_res", weights[row, 1 + columns]) | places[columns]
                terms[0] |= 1 << self.first_bit
                words[end - len(terms) + 1 : end + 1, lane * self.group + mac] = terms
            at, field = end + _SELECT_DELAY, self.macs + 2 * lane
            words[at, field] = 1 << self.valid_bit | mac << self.width("w_in") | self._bits("w_in", weights[row, 0])
            words[at + self.readout_delay, field + 1] = self._bits("w_out", weights[-1, 1 + row])
            if self.fixed.bias is not None:
                words[at, self.macs + 2 * self.lanes + lane] = self._bits("w_in", bias[row])
        words[0, self.macs + 1], words[1, self.macs + 1] = self._bits("w_out", weights[-1, 0]), network.leak
        words[-1, self.macs + 1] = 1 << self.width("w_out") | self._bits("w_out", bias[-1])
        return words

    def decode(self, words: np.ndarray) -> FixedEsn:
        """The network that a program computes, with its neurons in another order."""
        finishes = [np.flatnonzero(words[:, self.macs + 2 * lane] >> self.valid_bit & 1) for lane in range(self.lanes)]
        first_of_lane = np.cumsum([0, *map(len, finishes)])
        weights = np.zeros((first_of_lane[-1] + 1,) * 2, np.int64)
        weights[-1, 0] = self._weight("w_out", words[0, self.macs + 1])
        bias = np.full(len(weights), self._weight("w_out", words[-1, self.macs + 1]))
        for row, (lane, at) in enumerate((lane, at) for lane, times in enumerate(finishes) for at in times):
            control, readout = words[at, self.macs + 2 * lane], words[at + self.readout_delay, self.macs + 2 * lane + 1]
            weights[row, 0], weights[-1, 1 + row] = self._weight("w_in", control), self._weight("w_out", readout)
            bias[row] = self._weight("w_in", words[at, lane - self.lanes])
            mac = control % (1 << self.valid_bit) >> self.width("w_in")
            for term in words[at - _SELECT_DELAY :: -1, lane * self.group + mac] if mac < self.group else ():
                source, slot = divmod(term % (1 << self.first_bit) >> self.width("w_res"), 1 << self.slot_bits)
                weights[row, 1 + first_of_lane[source] + slot] += self._weight("w_res", term)
                if term >> self.first_bit & 1:
                    break
        return replace(
            self.fixed, weights=weights, leak=words[1, self.macs + 1], bias=None if self.fixed.bias is None else bias
        )
