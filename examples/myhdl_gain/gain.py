from myhdl import Signal, always_comb, always_seq, block, intbv


@block
def gain(clk, rst, x, y, K):
    """y = x * K, where K has 30 fractional bits."""
    # The product needs a signal of its own: inside the shift, Verilog would keep only 32 bits of it.
    product = Signal(intbv(0, min=x.min * K, max=x.max * K))

    @always_comb
    def multiply():
        product.next = x * K

    @always_seq(clk.posedge, reset=rst)
    def register():
        y.next = product >> 30

    return multiply, register


def ideal(x, parameters):
    return x * parameters["K"] / 2**30
