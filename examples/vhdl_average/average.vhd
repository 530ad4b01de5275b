-- The mean of the last four samples, rounded down.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity average is
  generic (WIDTH : positive := 12);
  port (
    clk, rst, in_valid : in  std_logic;
    sample             : in  std_logic_vector(WIDTH - 1 downto 0);
    out_valid          : out std_logic;
    mean               : out std_logic_vector(WIDTH - 1 downto 0));
end entity;

architecture rtl of average is
  signal past1, past2, past3 : signed(WIDTH + 1 downto 0);
begin
  process (clk)
    variable newest, total : signed(WIDTH + 1 downto 0);
  begin
    if rising_edge(clk) then
      newest := resize(signed(sample), WIDTH + 2);
      total := newest + past1 + past2 + past3;
      mean <= std_logic_vector(total(WIDTH + 1 downto 2));
      out_valid <= in_valid and not rst;
      if rst = '1' then
        past1 <= (others => '0');
        past2 <= (others => '0');
        past3 <= (others => '0');
      elsif in_valid = '1' then
        past1 <= newest;
        past2 <= past1;
        past3 <= past2;
      end if;
    end if;
  end process;
end architecture;
