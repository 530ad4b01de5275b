-- Packs four bytes into a word, the first byte lowest.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity packer is
  port (
    clk     : in  std_logic;
    rst     : in  std_logic;
    s_valid : in  std_logic;
    s_ready : out std_logic;
    x       : in  std_logic_vector(7 downto 0);
    m_valid : out std_logic;
    m_ready : in  std_logic;
    y       : out std_logic_vector(31 downto 0)
  );
end entity;

architecture rtl of packer is
  signal lane  : unsigned(1 downto 0);
  signal word  : std_logic_vector(31 downto 0);
  signal full  : std_logic;
  signal ready : std_logic;
begin
  ready   <= not full or m_ready;
  s_ready <= ready;
  m_valid <= full;
  y       <= word;

  process (clk)
  begin
    if rising_edge(clk) then
      if m_ready = '1' then
        full <= '0';
      end if;
      if s_valid = '1' and ready = '1' then
        word <= x & word(31 downto 8);
        lane <= lane + 1;
        if lane = 3 then
          full <= '1';
        end if;
      end if;
      if rst = '1' then
        full <= '0';
        lane <= "00";
      end if;
    end if;
  end process;
end architecture;
