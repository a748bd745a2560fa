<?xml version="1.0" ?>
<bulletml type="horizontal">
  <action label="top">
    <fire>
      <direction type="absolute">30</direction>
      <bullet><action>
        <accel><horizontal>1</horizontal><vertical type="relative">-2</vertical><term>20</term></accel>
        <changeDirection><direction type="absolute">$rank*100</direction><term>25</term></changeDirection>
      </action></bullet>
    </fire>
  </action>
</bulletml>
