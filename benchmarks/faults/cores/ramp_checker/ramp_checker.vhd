-- Checks a link's counting test pattern: how many words in a row, up to 255, were one more than the word before.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity ramp_checker is
  port (
    clk     : in  std_logic;
    rst     : in  std_logic;
    s_valid : in  std_logic;
    x       : in  std_logic_vector(31 downto 0);
    m_valid : out std_logic;
    streak  : out std_logic_vector(7 downto 0)
  );
end entity;

architecture rtl of ramp_checker is
  signal expected : unsigned(31 downto 0);
  signal count    : unsigned(7 downto 0);
begin
  streak <= std_logic_vector(count);

  process (clk)
  begin
    if rising_edge(clk) then
      m_valid <= s_valid;
      if s_valid = '1' then
        expected <= unsigned(x) + 1;
        if unsigned(x) /= expected then
          count <= (others => '0');
        elsif count /= 255 then
          count <= count + 1;
        end if;
      end if;
      if rst = '1' then
        m_valid <= '0';
        expected <= (others => '0');
        count <= (others => '0');
      end if;
    end if;
  end process;
end architecture;
