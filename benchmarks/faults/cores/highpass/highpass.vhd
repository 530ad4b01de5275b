-- A high-pass filter of 12 whole taps, with a gain of 132 at half the sample rate. The latency is one clock.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity highpass is
  port (
    clk     : in  std_logic;
    rst     : in  std_logic;
    s_valid : in  std_logic;
    x       : in  std_logic_vector(15 downto 0);
    m_valid : out std_logic;
    y       : out std_logic_vector(23 downto 0)
  );
end entity;

architecture rtl of highpass is
  constant SUM_W : positive := 24;
  type taps_t is array (0 to 11) of integer;
  constant TAPS : taps_t := (3, -6, 10, -13, 16, -18, 18, -16, 13, -10, 6, -3);
  signal past   : std_logic_vector(175 downto 0);
  signal result : signed(23 downto 0);
begin
  process (clk)
    variable window : std_logic_vector(191 downto 0);
    variable sum    : signed(SUM_W - 1 downto 0);
  begin
    if rising_edge(clk) then
      m_valid <= s_valid;
      if s_valid = '1' then
        window := past & x;
        sum := (others => '0');
        for k in TAPS'range loop
          sum := sum + signed(window(16 * k + 15 downto 16 * k)) * to_signed(TAPS(k), 6);
        end loop;
        result <= resize(sum, 24);
        past <= window(175 downto 0);
      end if;
      if rst = '1' then
        m_valid <= '0';
        past <= (others => '0');
      end if;
    end if;
  end process;

  y <= std_logic_vector(result);
end architecture;
